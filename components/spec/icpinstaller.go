package spec

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/check"
)

// ICPInstaller is IBM's installer, which Muster does not supply.
type ICPInstaller struct {
	// AcceptLicense says that you accept IBM's licence. Required. A change is refused.
	AcceptLicense bool `config:"acceptLicense"`
	// Image is the installer's image, such as `ibmcom/icp-inception-amd64:3.1.2-ee`. Without
	// `archive` it is pulled, and must end in `@sha256:` and its digest. Required. A change is
	// refused once ICP is installed.
	Image string `config:"image"`
	// Archive is IBM's archive of images, the installer among them. They are pushed to boot's
	// registry, from which ICP pulls. Default: none, so that ICP pulls from where its own
	// settings say. A change pushes the new images, and upgrades nothing.
	Archive *File `config:"archive"`
	// AdminPassword is the password of the user admin. It is kept secret. It needs 32 or more
	// letters, digits and dashes, unless `config` has `password_rules`. Default: a generated
	// one. A change reaches the output but not an installed ICP, and `up` warns of that.
	AdminPassword pulumi.StringInput `config:"adminPassword"`
	// Config has keys for config.yaml; each replaces IBM's and Muster's whole. Default: none.
	// A change reaches only nodes that join later once ICP is installed, and `up` warns of
	// that.
	Config pulumi.Map `config:"config"`
	// Timeout is how long loading the images may take, and then the installer. Default: `3h`.
	// A change reinstalls nothing.
	Timeout time.Duration `config:"timeout"`
}

var imageName = check.Match(`[a-z0-9][a-z0-9._:-]*(/[a-z0-9._-]+)+(:\w[\w.-]*|(:\w[\w.-]*)?@sha256:[0-9a-f]{64})`,
	"an image with its tag or digest, such as ibmcom/icp-inception-amd64:3.1.2-ee")

const pinnedKeys = "Muster has the installer check each node's host key"

var reservedICPConfig = []reservation{
	{"default_admin_password", "use adminPassword"},
	{"ansible_user", "the installer logs in as " + ICPUser},
	{"ansible_ssh_args", pinnedKeys},
	{"ansible_host_key_checking", pinnedKeys},
	{"ansible_ssh_host_key_checking", pinnedKeys},
}

func (i ICPInstaller) resolve(at check.Field) ICPInstaller {
	at.At("acceptLicense").Require(i.AcceptLicense, "must be true: the installer runs only if you accept IBM's licence")
	i.Image = at.At("image").Text(i.Image, imageName)
	i.Archive = i.Archive.resolve(at.At("archive"))
	if pinned := strings.Contains(i.Image, "@"); i.Archive == nil {
		at.At("image").Require(pinned, "must end in @sha256: and its digest, so that the download can be checked; or give archive")
	} else {
		at.At("image").Require(!pinned, "must have a tag and no digest, because that is how an archive names it")
	}
	rule := strongPassword
	if _, overridden := i.Config["password_rules"]; overridden {
		rule = installerPassword
	}
	i.AdminPassword = at.At("adminPassword").Optional(i.AdminPassword, rule)
	reserve(at.At("config"), i.Config, reservedICPConfig)
	i.Timeout = timeout(at.At("timeout"), i.Timeout, 3*time.Hour)
	return i
}

var (
	icpPasswordRule = regexp.MustCompile(`^[A-Za-z0-9-]{32,}$`)
	notLiteral      = regexp.MustCompile(`\{[{%#]|[[:cntrl:]]`)
)

// strongPassword is the installer's rule, which it applies only once the machines exist.
func strongPassword(text string) (string, error) {
	if !icpPasswordRule.MatchString(text) {
		return "", errors.New("must be 32 or more letters, digits and dashes, unless config sets password_rules")
	}
	return text, nil
}

// installerPassword accepts what survives bcrypt and Ansible.
func installerPassword(text string) (string, error) {
	switch {
	case text == "" || len(text) > 72:
		return "", errors.New("must be 1 to 72 bytes long")
	case notLiteral.MatchString(text):
		return "", errors.New("must hold no control character, nor {{, {% or {#, which ICP's installer would read as a template")
	}
	return check.AnyText(text)
}
