package stack_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/stack"
)

func salt(settings string) string {
	return admins + "muster:salt: {master: {create: true}, " + settings + "}\n"
}

// refused requires a stack to build nothing, and returns its mistakes.
func refused(t *testing.T, built *componentstest.Stack, err error) []string {
	t.Helper()
	require.Error(t, err)
	assert.Empty(t, built.Resources)
	return strings.Split(strings.TrimSpace(err.Error()), "\n")[1:]
}

// assertOneMistakeEach takes what is under config, and the start of its only mistake.
func assertOneMistakeEach(t *testing.T, cases map[string]string) {
	t.Helper()
	for keys, want := range cases {
		built, err := try(t, keys)
		if mistakes := refused(t, built, err); assert.Len(t, mistakes, 1, want) {
			assert.Equal(t, want, mistakes[0][:min(len(want), len(mistakes[0]))])
		}
	}
}

func TestAKeyThatWouldBeDroppedIsRefused(t *testing.T) {
	assertOneMistakeEach(t, map[string]string{
		admins + "muster:slat: {count: 1}":    "muster:slat: is not a setting; did you mean salt?",
		admins + "mustr:salt: {count: 1}":     "mustr:salt: is not a setting; did you mean muster:salt?",
		salt("") + "instanceType: t3.large":   "muster:instanceType: is not a setting; the choices are adminCidrs, salt, rancher, icp",
		salt("") + "muster:salt.count: 3":     "muster:salt.count: is a path taken for one key: remove it with `pulumi config rm 'salt.count'`",
		salt("") + "muster:admincidrs: []":    "muster:admincidrs: is also set as muster:adminCidrs",
		salt("") + "adminCidrs: [10.0.0.0/8]": "muster:adminCidrs: is also set as adminCidrs",
	})
	for more, want := range map[string]string{
		"muster:icp: {datacenter: dal10}": "muster:icp: is outside config, where Pulumi ignores it: indent it under config:",
		"Config: {icp: {}}":               "Config: is ignored by Pulumi; did you mean config?",
		"---\nconfig: {icp: {}}":          "line 2: starts a second YAML document, which Pulumi ignores: remove the ---",
	} {
		built, err := tryFile(t, "config: {adminCidrs: 198.51.100.7, salt: {master: {create: true}}}\n"+more)
		assert.Equal(t, []string{want}, refused(t, built, err))
	}
}

func TestAStrayKeyIsFoundWithoutAStackFile(t *testing.T) {
	t.Setenv(pulumi.EnvConfig, `{"muster:slat": "{}", "muster:ofAnotherStack": "{}"}`)
	built, err := componentstest.Try(stack.Program, componentstest.Config("muster:slat", "{}"))
	assert.Equal(t, []string{"muster:slat: is not a setting; did you mean salt?"}, refused(t, built, err))
}

func TestTopKeysAreReadInAnyCase(t *testing.T) {
	clean, err := try(t, salt(""))
	require.NoError(t, err)
	typed, err := tryFile(t, "---\nconfig: {admincidrs: 198.51.100.7, muster:Salt: {master: {create: true}}, aws:region: us-east-1}\n---\n")
	require.NoError(t, err)
	assert.Equal(t, clean.Resources, typed.Resources)
}

func TestAValueThatWouldBeRetypedIsRefused(t *testing.T) {
	const at = "muster:salt."
	assertOneMistakeEach(t, map[string]string{
		salt("grains: {a: 1.10}"):                   at + "grains.a: YAML reads 1.10 as 1.1: write that, or put it in quotes",
		salt("grains: {a: {b: [x, 1.0]}}"):          at + "grains.a.b[1]: YAML reads 1.0 as 1:",
		salt("grains: {a: 010}"):                    at + "grains.a: YAML reads 010 as 8:",
		salt("grains: {a: 089}"):                    at + "grains.a: YAML reads 089 as 89:",
		salt("grains: {a: 0x1f}"):                   at + "grains.a: YAML reads 0x1f as 31:",
		salt("grains: {commit: 1234e5}"):            at + "grains.commit: YAML reads 1234e5 as 123400000:",
		salt("grains: {phone: +4930123}"):           at + "grains.phone: YAML reads +4930123 as 4930123:",
		salt("grains: {<<: {a: 1.10}}"):             at + "grains.a: YAML reads 1.10 as 1.1:",
		salt("grains: {a: 12345678901234567890}"):   at + "grains.a: is a number too large for Pulumi to keep its digits",
		salt("grains: {1.10: a}"):                   at + "grains.1.10: is a key that YAML reads as 1.1: put it in quotes",
		salt("grains: {2027-01-31: a}"):             at + "grains.2027-01-31 00:00:00 +0000 UTC: is a key that YAML read as a date",
		salt("grains: {a: 2027-01-31T10:00:00.5Z}"): at + "grains.a: is text that YAML read as a date",
		salt("tags: {expires: 2027-01-31}"):         at + "tags.expires: is text that YAML read as a date",
		salt("tags: {example: {com/team: a}}"):      at + `tags.example: must be text, not a mapping; with --path, a key that has dots is written ["a.b"]`,
		salt("minionConfig: {ipv6: no}"):            at + "minionConfig.ipv6: no is ambiguous: write true or false, or put it in quotes; `pulumi config set` adds none",
		salt("count: 010"):                          at + "count: YAML reads 010 as 8:",
		salt("count: "):                             at + "count: has no value: give one, or leave it out for the default",
		salt("proxy: "):                             at + "proxy: has no value",
		salt("retired: [~]"):                        at + "retired[0]: has no value",
		salt("maxUnavailable: 0"):                   at + "maxUnavailable: cannot be 0: leave it out for the default",
		salt("timeouts: {ready: 0s}"):               at + "timeouts.ready: cannot be 0",

		admins + "muster:rancher: {agents: {web: {count: many}}}": `muster:rancher.agents.web.count: must be a whole number, not "many"`,
	})
}

func TestFreeFormValuesArriveAsTyped(t *testing.T) {
	built, err := try(t, salt(`count: 01, grains: {a: "1.10", b: '010', c: "yes", d: 9007199254740993, e: null, f: [~, 0.5, -3, True],
  g: "2027-01-31", h: {i: null}, j: {}, k: [], l: 12:30, "1.10": &m x, n.o: *m, 80: p}`))
	require.NoError(t, err)
	assert.Contains(t, built.Step("salt-minion00-install").Value("CONFIG"), `"grains":
  "1.10": "x"
  "80": "p"
  "a": "1.10"
  "b": "010"
  "c": "yes"
  "d": 9007199254740993
  "e": null
  "f":
    - null
    - 0.5
    - -3
    - true
  "g": "2027-01-31"
  "h":
    "i": null
  "j": {}
  "k": []
  "l": "12:30"
  "n.o": "x"
`)
}

func TestAStackFileThatIsNotInUseIsNotHeldAgainstTheStack(t *testing.T) {
	built, err := try(t, salt("namePrefix: {secure: old}, grains: {a: 1.10, b: no}"),
		func(info *pulumi.RunInfo) { info.ConfigSecretKeys = nil },
		componentstest.Config("muster:salt", `{"namePrefix": "web", "grains": {"a": 2, "b": "off"}, "master": {"create": true}}`))
	require.NoError(t, err)
	assert.Contains(t, built.Step("salt-web00-install").Value("CONFIG"), `"a": 2`)
}

func TestASecretIsKeptOrRefused(t *testing.T) {
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOZLXiiz8UKpZ902jmnXBeM4xmuLnDTbKZf6nX89rAJn"
	for hidden, keys := range map[string]string{
		key:           salt(`count: {secure: "2"}, sshPublicKeys: {secure: ` + key + `}`),
		"hidden-user": salt(`proxy: {url: "http://proxy:3128", username: {secure: hidden-user}, password: x}`),
		"hidden-host": admins + `muster:salt: {master: {host: {secure: hidden-host}, ssh: {user: ops, hostKey: ` + key + `}}}`,
		"hidden-tag":  admins + `muster:rancher: {rancher: {values: {image: {tag: {secure: hidden-tag}}}}}`,
		"hidden-word": admins + `muster:icp: {datacenter: dal10, registry: {password: {secure: hidden-word}}}`,
		"hidden-sign": admins + `muster:icp: {datacenter: dal10, docker: {package: {url: {secure: "https://x/d?hidden-sign"}, sha256: ` + strings.Repeat("a", 64) + `}}}`,
	} {
		built, err := try(t, keys)
		require.NoError(t, err)
		uses := 0
		for _, resource := range built.Resources {
			for name, input := range resource.Inputs {
				if strings.Contains(input.String(), hidden) {
					uses++
					assert.True(t, input.ContainsSecrets(), "%s is in %s of %s", hidden, name, resource.Name)
				}
			}
		}
		assert.Positive(t, uses, hidden)
	}

	assertOneMistakeEach(t, map[string]string{
		salt("namePrefix: {secure: web}"):                                                                         "muster:salt.namePrefix: cannot be kept secret",
		salt("cloudConfig: {secure: 'runcmd: [join hunter2]'}"):                                                   "muster:salt.cloudConfig: cannot be kept secret",
		"adminCidrs: [secure: 10.0.0.1]\nsalt: {master: {create: true}}":                                          "muster:adminCidrs[0]: cannot be kept secret",
		salt("count: {secure: hunter2}"):                                                                          "muster:salt.count: must be a whole number, not the secret that is set",
		admins + `muster:salt: {master: {host: {secure: " hunter\"2"}, finger: ` + strings.Repeat("a", 64) + `}}`: "muster:salt.master.host: must be a DNS name or an IPv4 address, without scheme or port, not [secret]",
		salt("tags: {password: {secure: hunter2}}"):                                                               "muster:salt.tags.password: cannot be kept secret",
		salt("securityGroupIds: [secure: sg-a]"):                                                                  "muster:salt.securityGroupIds[0]: cannot be kept secret",
	})
}

func TestWhatIsPastALimitIsRefusedBriefly(t *testing.T) {
	var pools, grains string
	for i := range 1001 {
		grains += fmt.Sprintf("g%d: x,", i)
		if i < 100 {
			pools += fmt.Sprintf("p%d: {count: 1000},", i)
		}
	}
	assertOneMistakeEach(t, map[string]string{
		salt("count: 1000000000"):                                    "muster:salt.count: must be between 0 and 1000, not 1000000000",
		salt("retired: [" + strings.Repeat("x,", 20000) + "]"):       "muster:salt.retired: has 20000 entries, and the limit is 1000",
		salt("grains: {" + grains + "}"):                             "muster:salt.grains: has 1001 entries, and the limit is 1000",
		salt("grains: {a: " + strings.Repeat("x", 1<<20) + "}"):      "muster:salt: comes to 1048620 bytes, and the limit is 131072",
		admins + "muster:icp: {datacenter: dal10, va: {count: 1e9}}": "muster:icp.va.count: must be between 0 and 100",
	})

	built, err := try(t, admins+"muster:rancher: {agents: {"+pools+"}}")
	assert.Contains(t, refused(t, built, err), "muster:rancher.agents: bring the cluster to 100001 nodes, and the limit is 2000")

	built, err = try(t, salt("namePrefix: "+strings.Repeat("x", 100000)+", securityGroupIds: ["+strings.Repeat("x,", 150)+"]"))
	mistakes := refused(t, built, err)
	assert.Less(t, len(mistakes[0]), 700)
	assert.Equal(t, []string{"and 51 more"}, mistakes[100:])
}

func TestKeysInTheProjectsNamespaceAreRead(t *testing.T) {
	const fleet = `{"count": 3, "master": {"create": true}}`
	options := []componentstest.Option{
		componentstest.Config("project:adminCidrs", "198.51.100.7"), componentstest.Config("project:salt", fleet),
		componentstest.Config("project:ownKey", "x"),
	}
	t.Setenv(pulumi.EnvConfig, `{"project:ownKey": "x"}`)
	assert.Len(t, componentstest.Run(t, stack.Program, options...).Machines(), 4)

	built, err := componentstest.Try(stack.Program, append(options, componentstest.Config("muster:salt", fleet))...)
	assert.Equal(t, []string{"project:salt: is also set as muster:salt"}, refused(t, built, err))
}

func TestASystemsEmptyAdminCidrsStayEmpty(t *testing.T) {
	for settings, want := range map[string][]string{
		"adminCidrs: [],": {"sg-a"}, "admincidrs: ,": {"sg-a"}, "": {"198.51.100.7/32", "sg-a"},
	} {
		built, err := try(t, salt(settings+" adminSecurityGroupIds: sg-a"))
		require.NoError(t, err)
		assert.Equal(t, want, built.Admitted(built.Machine("salt-minion00"), 22), settings)
	}
}

func TestFloatsAreTakenAsPulumiWritesThem(t *testing.T) {
	built, err := try(t, salt("grains: {a: 1e-05, b: 1.0000005e+06}"))
	require.NoError(t, err)
	assert.Regexp(t, `"a": (0\.00001|1(\.0)?e-05)\s+"b": (1000000\.5|1\.0000005e\+06)`, built.Step("salt-minion00-install").Value("CONFIG"))
}

func TestAllInASecretKeyIsSecret(t *testing.T) {
	assertOneMistakeEach(t, map[string]string{
		admins + `muster:salt: {secure: '{"master": {"create": true}, "tags": {"a": "hunter2"}}'}`: "muster:salt.tags.a: cannot be kept secret",
	})
}

func TestWithoutAStackFileWhatCanBeSecretIs(t *testing.T) {
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOZLXiiz8UKpZ902jmnXBeM4xmuLnDTbKZf6nX89rAJn"
	inline, office := componentstest.Folder(""), componentstest.Config("muster:adminCidrs", "198.51.100.7")
	fleet := componentstest.SecretConfig("muster:salt", `{"namePrefix": "web", "sshPublicKeys": ["`+key+`"], "master": {"create": true}}`)
	uses := 0
	for _, resource := range componentstest.Run(t, stack.Program, inline, office, fleet).Resources {
		for name, input := range resource.Inputs {
			if strings.Contains(input.String(), key) {
				uses++
				assert.True(t, input.ContainsSecrets(), "%s of %s", name, resource.Name)
			}
		}
	}
	assert.Positive(t, uses)

	_, err := componentstest.Try(stack.Program, inline, office, componentstest.SecretConfig("muster:salt", `{"master": {"host": "hunter 2"}}`))
	assert.ErrorContains(t, err, "without scheme or port, not [secret]")

	built, err := componentstest.Try(stack.Program, inline, fleet, componentstest.SecretConfig("muster:adminCidrs", `["198.51.100.7"]`))
	assert.Equal(t, []string{
		"muster:adminCidrs: cannot be kept secret, because it shows in names, outputs or the state: set it without --secret",
	}, refused(t, built, err))
}
