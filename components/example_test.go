package components_test

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/components"
	"github.com/muster/muster/components/componentstest"
	"github.com/muster/muster/components/outputs"
	"github.com/muster/muster/components/spec"
)

// The program runs on mocks here. A real one is passed to pulumi.Run.
func ExampleNewSaltMinionFleet() {
	program := func(ctx *pulumi.Context) error {
		fleet, err := components.NewSaltMinionFleet(ctx, "web", &components.SaltMinionFleetArgs{
			Count:  new(2),
			Master: spec.SaltMaster{Create: true},
			AWS:    spec.AWS{AdminCidrs: []string{"198.51.100.7/32"}},
		})
		if err != nil {
			return err
		}
		ctx.Export("nodes", fleet.Nodes)
		return nil
	}

	stack, err := componentstest.Try(program)
	if err != nil {
		fmt.Println(err)
	}
	for _, machine := range stack.Machines() {
		fmt.Println(machine.Text("tags.Name"), machine.Text("instanceType"))
	}
	// Output:
	// minion00 m6i.large
	// minion01 m6i.large
	// saltmaster m6i.large
}

func ExampleNewRancherCluster() {
	program := func(ctx *pulumi.Context) error {
		cluster, err := components.NewRancherCluster(ctx, "prod", &components.RancherClusterArgs{
			ClusterName: "shop",
			Servers:     spec.RKE2Servers{RKE2Pool: spec.RKE2Pool{Count: new(3)}},
			Agents:      map[string]spec.RKE2Pool{"web": {Count: new(2), Labels: map[string]string{"tier": "web"}}},
			Rancher:     spec.Rancher{Hostname: pulumi.String("rancher.example.com")},
			AWS:         spec.AWS{AdminCidrs: []string{"198.51.100.7/32"}},
		})
		if err != nil {
			return err
		}
		ctx.Export("rancher", cluster.Outputs())
		return nil
	}

	stack, err := componentstest.Try(program)
	if err != nil {
		fmt.Println(err)
	}
	cluster, err := outputs.Decode[outputs.Rancher](stack.Output("rancher").Value)
	if err != nil {
		fmt.Println(err)
	}
	fmt.Println(cluster.URL, cluster.AdminPassword)
	for _, node := range cluster.Nodes {
		fmt.Println(node.Name, node.Role)
	}
	// Output:
	// https://rancher.example.com [secret]
	// shop-server-1 server
	// shop-server-2 server
	// shop-server-3 server
	// shop-web-1 agent
	// shop-web-2 agent
}

// Without an Installer, the machines are made ready for ICP and left at that.
func ExampleNewICPCluster() {
	program := func(ctx *pulumi.Context) error {
		cluster, err := components.NewICPCluster(ctx, "icp", &components.ICPClusterArgs{
			Master: spec.ICPPool{Count: new(1)},
			Proxy:  spec.ICPPool{Count: new(1)},
			Worker: spec.ICPPool{Count: new(2)},
			IBM:    spec.IBM{Datacenter: "dal10", AdminCidrs: []string{"198.51.100.7/32"}},
		})
		if err != nil {
			return err
		}
		ctx.Export("icp", cluster.Outputs())
		return nil
	}

	stack, err := componentstest.Try(program)
	if err != nil {
		fmt.Println(err)
	}
	fmt.Println(componentstest.Names(stack.Machines()))
	// Output: [icp-boot icp-master01 icp-mgmt01 icp-proxy01 icp-worker01 icp-worker02]
}
