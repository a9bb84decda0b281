package check

// Every field has these limits, and many have a lower one of their own.
const (
	maxEntries = 1000
	// maxTextBytes holds a whole bundle of public CAs.
	maxTextBytes = 256 << 10
)

// A report stays readable whatever it quotes.
const (
	maxShown      = 100
	maxLineLength = 600
)

// Entries requires a list or mapping to be within the limit that all have.
func (f Field) Entries(n int) bool { return f.EntriesUpTo(n, maxEntries) }

// EntriesUpTo is Entries for a field with a limit of its own.
func (f Field) EntriesUpTo(n, most int) bool {
	return f.Require(n <= most, "has %d entries, and the limit is %d", n, most)
}

// abridge leaves out the middle of a long text.
func abridge(text string) string {
	runes := []rune(text)
	if len(runes) <= maxLineLength {
		return text
	}
	return string(runes[:maxLineLength/2]) + " ... " + string(runes[len(runes)-maxLineLength/2:])
}
