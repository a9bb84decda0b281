package componentstest

import (
	"encoding/binary"
	"fmt"
)

const (
	virtualServer = "ibm:index/computeVmInstance:ComputeVmInstance"
	ibmRule       = "ibm:index/securityGroupRule:SecurityGroupRule"
)

var ibmResources = map[string]func(Resource) computed{
	virtualServer:                       newVirtualServer,
	"ibm:index/storageFile:StorageFile": newShare,
	"ibm:index/lbaas:Lbaas":             newIBMBalancer,
}

var ibmLookups = map[string]func(*Stack, Resource) computed{
	"ibm:index/getNetworkVlan:getNetworkVlan": func(_ *Stack, query Resource) computed {
		return computed{"id": IBMID(query.Text("routerHostname"))}
	},
	"ibm:index/getComputeSshKey:getComputeSshKey": func(_ *Stack, query Resource) computed {
		return computed{"id": fmt.Sprint(IBMID(query.Text("label")))}
	},
}

// IBMID returns the number that the mocks give the IBM resource with that name, the
// SSH key with that label, or a VLAN on that router.
func IBMID(name string) int { return 1e7 + int(binary.BigEndian.Uint32(seed(name))%9e7) }

func newVirtualServer(r Resource) computed {
	n := seed(r.Name)
	outputs := computed{"ipv4AddressPrivate": fmt.Sprintf("10.1.%d.%d", n[0], n[1]), "privateSubnetId": IBMID(r.Name + " subnet")}
	if r.Input("privateNetworkOnly") != true {
		outputs["ipv4Address"] = fmt.Sprintf("198.19.%d.%d", n[0], n[1])
	}
	return outputs
}

func newShare(r Resource) computed {
	return computed{"mountpoint": fmt.Sprintf("nfs.example.com:/%d/data01", IBMID(r.Name))}
}

func newIBMBalancer(r Resource) computed { return computed{"vip": r.Text("name") + ".lb.example.com"} }
