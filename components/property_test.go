package components_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/components/spec"
)

// awkward are pieces that mean something to a shell, YAML, a URL or a config file.
var awkward = []string{
	"a", "Z", "0", " ", "\t", "\n", "\r\n", "'", `"`, `\`, "`", "$", "$(id)", "${x}", "!", "#", ";", "&", "|", "*", "?", "~", "%", "%s", "+",
	"@", ":", ": ", "- ", "{{", "}}", "[", "]", ",", "/", "..", "=", "<<", "---", "no", "null", "1e3", "é", "🐄", "\x00", "\x01", "\x7f",
	"\u0085", "\u2028", "\ufeff", `\u0041`, `\n`,
}

func awkwardText(random *rand.Rand) string {
	var text strings.Builder
	for range 1 + random.IntN(8) {
		text.WriteString(awkward[random.IntN(len(awkward))])
	}
	return text.String()
}

// onHost returns a step's variable as bash reads it from the step's own text. The
// functions that a host would have from its boot play no part in that.
func onHost(t *testing.T, step componentstest.Step, variable string) string {
	t.Helper()
	bash := exec.CommandContext(t.Context(), "bash", "-c", `source() { :; }; eval "$(cat)"; printf %s "${`+variable+`}"`, "muster", "true")
	bash.Stdin = strings.NewReader(step.Text("stdin"))
	value, err := bash.Output()
	require.NoError(t, err)
	return string(value)
}

func TestFreeTextReachesTheHostByteForByteOrIsRefusedAtPreview(t *testing.T) {
	if exec.Command("bash", "-c", "shopt -s inherit_errexit").Run() != nil {
		t.Skip("hosts run bash 4.4 or later, and this machine does not")
	}
	type stack = *componentstest.Stack
	variable := func(step, name string) func(stack) string {
		return func(s stack) string { return onHost(t, s.Step(step), name) }
	}
	// A free-form setting holds the text as both key and value.
	setting := func(text string) pulumi.Map { return pulumi.Map{"free": pulumi.Map{text: pulumi.String(text)}} }
	settingIn := func(document string) string {
		for key, value := range parseYAML(t, document)["free"].(map[string]any) {
			assert.Equal(t, key, value)
			return key
		}
		return ""
	}
	config := func(step, name string) func(stack) string {
		return func(s stack) string { return settingIn(onHost(t, s.Step(step), name)) }
	}
	const minion = "salt-minion00-install"

	for _, field := range []struct {
		name    string
		program func(text string) pulumi.RunFunc
		arrived func(stack) string
	}{
		{"grains", func(text string) pulumi.RunFunc {
			return fleet(func(a *fleetArgs) { a.Grains = pulumi.Map{"text": pulumi.String(text)} })
		}, func(s stack) string {
			return parseYAML(t, onHost(t, s.Step(minion), "CONFIG"))["grains"].(map[string]any)["text"].(string)
		}},
		{"minionConfig", func(text string) pulumi.RunFunc {
			return fleet(func(a *fleetArgs) { a.MinionConfig = setting(text) })
		}, config(minion, "CONFIG")},
		{"master.config", func(text string) pulumi.RunFunc {
			return fleet(func(a *fleetArgs) { a.Master.Config = setting(text) })
		}, config("salt-saltmaster-install", "CONFIG")},
		{"bootstrap.args", func(text string) pulumi.RunFunc {
			return fleet(func(a *fleetArgs) {
				a.Bootstrap = &spec.SaltBootstrap{URL: "https://example.com/b", SHA256: emptyFileSHA256, Args: []string{text}}
			})
		}, variable(minion, "BOOTSTRAP_ARGS[0]")},
		{"an SSH key's comment", func(text string) pulumi.RunFunc {
			return fleet(func(a *fleetArgs) { a.SSHPublicKeys = pulumi.ToStringArray([]string{hostKey + " <" + text + ">"}) })
		}, func(s stack) string {
			_, comment, _ := strings.Cut(onHost(t, s.Step(minion), "AUTHORIZED_KEYS"), hostKey+" <")
			return strings.TrimSuffix(comment, ">")
		}},
		{"the proxy's login", func(text string) pulumi.RunFunc {
			return fleet(func(a *fleetArgs) {
				a.Proxy = &spec.Proxy{URL: "http://proxy:1", Username: text, Password: pulumi.String(text)}
			})
		}, func(s stack) string {
			address, err := url.Parse(onHost(t, s.Step(minion), "PROXY_URL"))
			require.NoError(t, err)
			assert.Regexp(t, `^[\w.~%:/@-]+$`, onHost(t, s.Step(minion), "PROXY_URL"), "it goes unquoted into apt's and systemd's files")
			password, _ := address.User.Password()
			assert.Equal(t, password, address.User.Username())
			return password
		}},
		{"tags", func(text string) pulumi.RunFunc {
			return fleet(func(a *fleetArgs) { a.Tags = pulumi.StringMap{"note": pulumi.String(text)} })
		}, func(s stack) string { return s.Named("salt-minion00").Text("tags.note") }},
		{"registries", func(text string) pulumi.RunFunc {
			return cluster(func(a *clusterArgs) { a.Registries = setting(text) })
		}, config("rancher-k-web-1-install", "REGISTRIES")},
		{"servers.config", func(text string) pulumi.RunFunc {
			return cluster(func(a *clusterArgs) { a.Servers.Config = setting(text) })
		}, config("rancher-k-server-1-install", "USER_CONFIG")},
		{"rancher.values", func(text string) pulumi.RunFunc {
			return cluster(func(a *clusterArgs) { a.Rancher.Values = setting(text) })
		}, func(s stack) string { return settingIn(objectsOf(t, s)["rancher"].Spec["valuesContent"].(string)) }},
		{"installer.config", func(text string) pulumi.RunFunc {
			return icpProgram(smallICP, withInstaller, func(a *icpArgs) { a.Installer.Config = setting(text) })
		}, config("icp-boot-roster", "CONFIG")},
		{"registry.password", func(text string) pulumi.RunFunc {
			return icpProgram(smallICP, func(a *icpArgs) { a.Registry.Password = pulumi.String("long enough <" + text + ">") })
		}, func(s stack) string {
			return strings.TrimSuffix(strings.TrimPrefix(onHost(t, s.Step("icp-boot-registry"), "REGISTRY_PASSWORD"), "long enough <"), ">")
		}},
	} {
		random, accepted := rand.New(rand.NewPCG(1, uint64(len(field.name)))), 0
		for range 20 {
			text := awkwardText(random)
			if _, err := componentstest.Try(field.program(text), componentstest.Preview()); err == nil {
				accepted++
				assert.Equal(t, text, field.arrived(componentstest.Run(t, field.program(text))), field.name)
			}
		}
		assert.Greater(t, accepted, 5, "%s refuses too much for this test to say anything", field.name)
	}
}

func smallICP(args *icpArgs) {
	args.Master.Count, args.Mgmt.Count, args.Proxy.Count, args.Worker.Count = new(1), new(0), new(1), new(1)
}

// scramble sets one field, at any depth, to something that a caller could give it.
func scramble(random *rand.Rand, value reflect.Value) {
	switch value.Kind() {
	case reflect.Struct:
		if field := value.Field(random.IntN(value.NumField())); field.CanSet() {
			scramble(random, field)
		}
	case reflect.Pointer:
		if value.IsNil() {
			value.Set(reflect.New(value.Type().Elem()))
		}
		scramble(random, value.Elem())
	case reflect.Slice:
		value.Set(reflect.Append(value, reflect.Zero(value.Type().Elem())))
		if random.IntN(4) > 0 {
			scramble(random, value.Index(value.Len()-1))
		}
	case reflect.Map:
		item := reflect.New(value.Type().Elem()).Elem()
		if random.IntN(4) > 0 {
			scramble(random, item)
		}
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(reflect.ValueOf(awkwardText(random)), item)
	case reflect.Interface:
		for _, input := range []any{pulumi.String(awkwardText(random)), pulumi.StringArray{nil}} {
			if reflect.TypeOf(input).AssignableTo(value.Type()) {
				value.Set(reflect.ValueOf(input))
				return
			}
		}
	case reflect.String:
		value.SetString(awkwardText(random))
	case reflect.Bool:
		value.SetBool(!value.Bool())
	case reflect.Float64:
		value.SetFloat([]float64{-1, 0.25, math.NaN(), math.Inf(1)}[random.IntN(4)])
	default:
		value.SetInt([]int64{math.MinInt, -1, 0, 1, 2, 3, 7, math.MaxInt}[random.IntN(8)])
	}
}

func TestAnyArgumentsAreRefusedByFieldOrAlwaysGiveTheSameGraph(t *testing.T) {
	for seed := range uint64(150) {
		edit := func(args any) {
			random := rand.New(rand.NewPCG(2, seed))
			for range 1 + random.IntN(3) {
				scramble(random, reflect.ValueOf(args))
			}
		}
		for _, program := range []pulumi.RunFunc{
			fleet(func(a *fleetArgs) { edit(a) }),
			fleet(mastersBySSH, behindBastion, func(a *fleetArgs) { edit(a) }),
			cluster(func(a *clusterArgs) { edit(a) }),
			icpProgram(smallICP, withInstaller, func(a *icpArgs) { edit(a) }),
		} {
			first, err := componentstest.Try(program)
			if err != nil {
				assert.Empty(t, first.Resources, "seed %d: %v", seed, err)
				assert.Regexp(t, `(?s)^[^\n]*:\n[a-z]\w*.*: \S`, err.Error(), "seed %d", seed)
			} else {
				assert.Equal(t, first.Resources, componentstest.Run(t, program).Resources, fmt.Sprint("seed ", seed))
			}
		}
	}
}
