package outputs

import "errors"

// hidden is also what Pulumi shows in place of a secret.
const hidden = "[secret]"

// Secret is a text that prints, logs and marshals as [secret].
type Secret struct {
	// A pointer, because fmt calls no method of a value in an unexported field.
	text *string
}

// Reveal returns the text.
func (s Secret) Reveal() string {
	if s.text == nil {
		return ""
	}
	return *s.text
}

// String returns [secret].
func (Secret) String() string { return hidden }

// MarshalText returns [secret].
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }

// UnmarshalText refuses [secret], which would otherwise pass for the password.
func (s *Secret) UnmarshalText(text []byte) error {
	if string(text) == hidden {
		return errors.New("the secrets are hidden: read the output with --show-secrets")
	}
	s.text = new(string(text))
	return nil
}
