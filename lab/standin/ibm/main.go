// Command ibm is a stand-in for terraform-provider-ibm 2.1.0. It has the classic resources that Muster orders, with
// the original's schema and its traps, each marked as one, and it refuses what IBM's API would.
package main

import (
	"os"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"

	"github.com/muster/muster/lab/internal/ibm"
)

func main() {
	plugin.Serve(&plugin.ServeOpts{ProviderFunc: func() *schema.Provider {
		return provider(cloud{ibm.Store(os.Getenv("LAB_IBM")), ibm.Settle})
	}})
}

func provider(c cloud) *schema.Provider {
	return &schema.Provider{
		Schema: attributes{ // any credentials will do
			"iaas_classic_username":     text(optional),
			"iaas_classic_api_key":      text(optional),
			"iaas_classic_endpoint_url": text(optional),
			"iaas_classic_timeout":      number(optional),
			"ibmcloud_api_key":          text(optional),
		},
		ResourcesMap: map[string]*schema.Resource{
			"ibm_compute_vm_instance":              restartedToResize(c, guests.resource(c)),
			"ibm_security_group":                   groups.resource(c),
			"ibm_security_group_rule":              rules.resource(c),
			"ibm_storage_file":                     shares.resource(c),
			"ibm_lbaas":                            balancers.resource(c),
			"ibm_lbaas_server_instance_attachment": oneAtATime(members.resource(c)),
		},
		DataSourcesMap: map[string]*schema.Resource{"ibm_compute_ssh_key": keyLookup, "ibm_network_vlan": vlanLookup},
	}
}
