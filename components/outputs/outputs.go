// Package outputs reads a component's outputs back from a deployed stack, as plain
// Go values. The program exports them:
//
//	ctx.Export("rancher", cluster.Outputs())
//
// and whatever runs it decodes them:
//
//	cluster, err := outputs.Decode[outputs.Rancher](result.Outputs["rancher"].Value)
//
// Each field is described on the component, under the same name.
package outputs

import "github.com/muster/muster/components/spec"

// Hosts is the part that every component has.
type Hosts struct {
	Nodes         []spec.Node `json:"nodes"`
	SSHConfig     string      `json:"sshConfig"`
	KnownHosts    string      `json:"knownHosts"`
	SSHPrivateKey Secret      `json:"sshPrivateKey"`
}

// Salt holds the outputs of a components.SaltMinionFleet.
type Salt struct {
	Hosts
	SecurityGroupID    string            `json:"securityGroupId"`
	MasterFinger       string            `json:"masterFinger"`
	MinionFingerprints map[string]string `json:"minionFingerprints"`
}

// Rancher holds the outputs of a components.RancherCluster.
type Rancher struct {
	Hosts
	URL                   string `json:"url"`
	AdminPassword         Secret `json:"adminPassword"`
	CACertificate         string `json:"caCertificate"`
	Kubeconfig            Secret `json:"kubeconfig"`
	ServerToken           Secret `json:"serverToken"`
	ClusterID             string `json:"clusterId"`
	DNSName               string `json:"dnsName"`
	ZoneID                string `json:"zoneId"`
	ServerSecurityGroupID string `json:"serverSecurityGroupId"`
	AgentSecurityGroupID  string `json:"agentSecurityGroupId"`
	ServerRoleID          string `json:"serverRoleId"`
	AgentRoleID           string `json:"agentRoleId"`
}

// ICP holds the outputs of a components.ICPCluster.
type ICP struct {
	Hosts
	ClusterID           string `json:"clusterId"`
	Bastion             string `json:"bastion"`
	RegistryAddress     string `json:"registryAddress"`
	RegistryCertificate string `json:"registryCertificate"`
	RegistryUsername    string `json:"registryUsername"`
	RegistryPassword    Secret `json:"registryPassword"`
	MasterBalancer      string `json:"masterBalancer"`
	ProxyBalancer       string `json:"proxyBalancer"`
	ConsoleURL          string `json:"consoleUrl"`
	AdminPassword       Secret `json:"adminPassword"`
}
