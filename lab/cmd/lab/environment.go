package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/muster/muster/lab/internal/aws"
	"github.com/muster/muster/lab/internal/sh"
	"github.com/muster/muster/lab/internal/tools"
)

// plugins are installed under the versions that the library's SDKs ask for.
var plugins = []struct{ kind, name, version, program string }{
	{"language", "go", tools.EngineVersion, "language"},
	{"resource", "command", "1.2.1", "command"},
	{"resource", "aws", "6.83.4", "bridged"},
	{"resource", "tls", "5.6.2", "bridged"},
	{"resource", "random", "4.21.4", "bridged"},
}

// linkPlugins fills Pulumi's plugin folder, preferring a program of the plugin's name in $LAB_PLUGINS.
func (r *runner) linkPlugins() error {
	for _, p := range plugins {
		file := "pulumi-" + p.kind + "-" + p.name
		program := filepath.Join(r.plugins, file)
		if _, err := os.Stat(program); r.plugins == "" || err != nil {
			program = filepath.Join(r.bin, p.program)
		}
		if err := sh.Link(program, r.lab.Path("pulumi/plugins", p.kind+"-"+p.name+"-v"+p.version, file)); err != nil {
			return err
		}
	}
	return nil
}

// outsideWorld matches the variables that hold the user's real credentials, or lead out of the lab.
var outsideWorld = regexp.MustCompile(
	`^((AWS|IAAS_CLASSIC|IBMCLOUD|IC|SL|SOFTLAYER)_.*|PULUMI_(ACCESS_TOKEN|API|CONFIG_PASSPHRASE_FILE|CREDENTIALS_PATH|STACK)|SSH_AUTH_SOCK|(?i:(https?|all)_proxy))$`)

func (r *runner) setEnvironment() error {
	var errs []error
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); outsideWorld.MatchString(name) {
			errs = append(errs, os.Unsetenv(name))
		}
	}
	path := r.tools.Engine + ":" + r.tools.Kubernetes + tools.KubernetesPrefix + "/bin:" + os.Getenv("PATH")
	if r.tools.OpenTofu != "" {
		path = r.tools.OpenTofu + "/bin:" + path
	}
	providers := filepath.Join(r.tools.Conda, "plugins")
	for name, value := range map[string]string{
		"PATH":    path,
		"GOPROXY": "off",

		"AWS_ENDPOINT_URL":            "http://" + aws.Address,
		"AWS_ACCESS_KEY_ID":           "lab",
		"AWS_SECRET_ACCESS_KEY":       "lab",
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_EC2_METADATA_DISABLED":   "true",

		"PULUMI_HOME":                                 r.lab.Path("pulumi"),
		"PULUMI_BACKEND_URL":                          "file://" + r.lab.Path("pulumi"),
		"PULUMI_CONFIG_PASSPHRASE":                    "lab",
		"PULUMI_SKIP_UPDATE_CHECK":                    "true",
		"PULUMI_IGNORE_AMBIENT_PLUGINS":               "true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",

		"LAB_NAME":             r.lab.Name,
		"LAB_CA":               r.lab.Path("ca.pem"),
		"LAB_WWW":              r.lab.Path("www/files"),
		"LAB_ICP_ARCHIVE":      r.lab.Path("www/icp", icpArchive),
		"LAB_SALT_VERSION":     r.salt.Version,
		"LAB_SALT_FINGERPRINT": r.salt.Fingerprint,

		// For the IBM stand-in, and the bridge that looks for it.
		"LAB_IBM":                            r.lab.Path("ibm"),
		"PULUMI_DYNAMIC_TF_PLUGIN_CACHE_DIR": r.lab.Path(terraformPlugins),

		// For cmd/bridged.
		"LAB_BRIDGE":    filepath.Join(r.tools.Bridge, "dynamic"),
		"LAB_PROVIDERS": providers,

		// OpenTofu gets the very providers that are behind the bridge.
		"TF_CLI_ARGS_init":   "-plugin-dir=" + providers + " -plugin-dir=" + r.lab.Path(terraformPlugins),
		"TF_CLI_CONFIG_FILE": os.DevNull,
	} {
		errs = append(errs, os.Setenv(name, value))
	}
	return errors.Join(errs...)
}
