package componentstest

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// The network of whatever the program did not make itself.
const (
	// VpcID is the VPC of every such subnet that the option Subnets does not name.
	VpcID = "vpc-0123456789abcdef0"
	// VpcCidr is the range of every such VPC.
	VpcCidr = "10.0.0.0/16"
)

var zones = []string{"us-east-1a", "us-east-1b", "us-east-1c", "us-east-1d"}

var graviton = regexp.MustCompile(`^[a-z]+\d+g[a-z]*\.`)

// awsLookups describes us-east-1 with four zones. As in the real region,
// one of them lacks the instance types.
var awsLookups = map[string]func(*Stack, Resource) computed{
	"aws:index/getPartition:getPartition": func(*Stack, Resource) computed {
		return computed{"partition": "aws", "dnsSuffix": "amazonaws.com"}
	},
	"aws:index/getAvailabilityZones:getAvailabilityZones": func(*Stack, Resource) computed {
		return computed{"names": zones}
	},
	"aws:ec2/getInstanceTypeOfferings:getInstanceTypeOfferings": func(*Stack, Resource) computed {
		return computed{"locations": []string{"us-east-1d", "us-east-1a", "us-east-1c"}}
	},
	"aws:ec2/getInstanceType:getInstanceType": func(_ *Stack, query Resource) computed {
		if graviton.MatchString(query.Text("instanceType")) {
			return computed{"supportedArchitectures": []string{"arm64"}}
		}
		return computed{"supportedArchitectures": []string{"x86_64"}}
	},
	"aws:ec2/getAmi:getAmi": func(_ *Stack, query Resource) computed {
		id := fmt.Sprintf("ami-0%x", seed(query.Text("filters[0].values[0]"))[:8])
		return computed{"id": id, "imageId": id}
	},
	"aws:ec2/getSubnet:getSubnet": func(stack *Stack, query Resource) computed {
		found := stack.placeOf(query.Text("id"))
		return computed{"vpcId": found.vpcID, "availabilityZone": found.zone}
	},
	"aws:ec2/getSubnets:getSubnets": func(*Stack, Resource) computed {
		return computed{"ids": []string{"subnet-0123456789abcdefa", "subnet-0123456789abcdefc", "subnet-0123456789abcdefd"}}
	},
	"aws:ec2/getVpc:getVpc": func(stack *Stack, query Resource) computed {
		id := cmp.Or(query.Text("id"), VpcID)
		cidr := cmp.Or(stack.withID(id).Text("cidrBlock"), VpcCidr)
		return computed{"id": id, "cidrBlock": cidr, "cidrBlockAssociations": []any{computed{"cidrBlock": cidr, "state": "associated"}}}
	},
	"aws:index/getCallerIdentity:getCallerIdentity": func(*Stack, Resource) computed { return computed{"accountId": account} },
	"aws:index/getRegion:getRegion":                 func(*Stack, Resource) computed { return computed{"name": "us-east-1"} },
}

// place is where a subnet lies.
type place struct{ vpcID, zone string }

func (s *Stack) placeOf(subnetID string) place {
	own, given := s.withID(subnetID), s.subnets[subnetID]
	return place{cmp.Or(own.Text("vpcId"), given.vpcID, VpcID), cmp.Or(own.Text("availabilityZone"), given.zone, zoneOf(subnetID))}
}

// zoneOf puts a subnet of the user's in the zone whose letter ends its ID, if any does.
func zoneOf(subnetID string) string {
	for _, letter := range []string{"b", "c", "d"} {
		if strings.HasSuffix(subnetID, letter) {
			return "us-east-1" + letter
		}
	}
	return "us-east-1a"
}
