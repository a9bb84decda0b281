package componentstest

import (
	"fmt"
	"strings"
)

const (
	instance      = "aws:ec2/instance:Instance"
	securityGroup = "aws:ec2/securityGroup:SecurityGroup"
	ingressRule   = "aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule"
	classicRule   = "aws:ec2/securityGroupRule:SecurityGroupRule"

	account = "123456789012"
)

// idPrefixes has the types whose IDs do not start with the type's own name.
var idPrefixes = map[string]string{
	instance:                  "i",
	securityGroup:             "sg",
	"aws:ec2/eip:Eip":         "eipalloc",
	"aws:ec2/amiCopy:AmiCopy": "ami",
	"aws:ec2/managedPrefixList:ManagedPrefixList": "pl",
}

var awsResources = map[string]func(Resource) computed{
	instance:                           newInstance,
	"aws:ec2/eip:Eip":                  newAddress,
	"aws:lb/loadBalancer:LoadBalancer": newBalancer,
}

// newAWSResource gives what most AWS resources have, whatever their type.
func newAWSResource(r Resource) computed {
	service, _, _ := strings.Cut(strings.TrimPrefix(r.Type, "aws:"), "/")
	region := "us-east-1"
	if service == "iam" {
		region = ""
	}
	outputs := computed{"arn": fmt.Sprintf("arn:aws:%s:%s:%s:%s/%s", service, region, account, r.kind(), r.ID)}
	if r.Input("name") == nil {
		outputs["name"] = r.ID
	}
	return outputs
}

func newInstance(r Resource) computed {
	n := seed(r.Name)
	outputs := computed{"privateIp": fmt.Sprintf("10.0.%d.%d", n[0], n[1]), "publicIp": ""}
	if r.Input("associatePublicIpAddress") != false {
		outputs["publicIp"] = fmt.Sprintf("198.18.%d.%d", n[0], n[1])
	}
	return outputs
}

func newAddress(r Resource) computed {
	n := seed(r.key())
	return computed{
		"allocationId": r.ID,
		"publicIp":     fmt.Sprintf("198.19.%d.%d", n[0], n[1]),
		"publicDns":    fmt.Sprintf("ec2-198-19-%d-%d.compute-1.amazonaws.com", n[0], n[1]),
	}
}

func newBalancer(r Resource) computed {
	return computed{"dnsName": r.ID + ".elb.us-east-1.amazonaws.com", "zoneId": "Z26RNL4JYFTOTI"}
}
