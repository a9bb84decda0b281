package stack

import (
	"reflect"
	"regexp"
	"strings"
)

// A secret is text that the stack file holds encrypted.
type secret string

const cannotBeSecret = "cannot be kept secret, because it shows in names, outputs or the state: set it without --secret"

// stepsOnly matches the text that goes nowhere but to a step. What goes to a cloud
// comes back unmarked in its provider's outputs, as tags do in tagsAll.
var stepsOnly = regexp.MustCompile(`^muster:\w+\.(hosts\.)?(` + strings.Join([]string{
	`(sshPublicKeys|trustedCas)\[\d+]`,
	`proxy\.(username|password)`,
	`network\.bastion\.privateKey`,
	`master\.(failover\[\d+]\.)?(host|(ssh|ssh\.bastion|gitSsh)\.(host|hostKey|privateKey|knownHosts))`,
	`rancher\.tls\.(certificate|privateKey)`,
	`registry\.password|installer\.adminPassword`,
}, "|") + `)$`)

// download matches the URLs that are kept secret if they have a query.
var download = regexp.MustCompile(`^muster:icp\.(installer\.archive|docker\.package)\.url$`)

// takesSecret tells whether the setting at path may be given this secret. Numbers,
// switches and times may: they show by what is built, however they are stored.
func takesSecret(path, text string, to reflect.Type) bool {
	return (to != textInput && to.Kind() != reflect.String) || keepsSecret(path, text)
}

// keepsSecret tells whether the setting at path is one whose text shows nowhere.
func keepsSecret(path, text string) bool {
	return stepsOnly.MatchString(path) || (download.MatchString(path) && strings.Contains(text, "?"))
}
