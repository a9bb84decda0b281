# Rancher on one RKE2 server and two agents, in a new VPC. Needs AWS credentials.
#
#   pulumi stack init rancher
#   cat examples/stacks/rancher.yaml >>Pulumi.rancher.yaml
#   pulumi config set --path 'adminCidrs[0]' 198.51.100.7/32   # the address you deploy from
#   pulumi up
config:
  aws:region: us-east-1
  muster:rancher:
    clusterName: trial
    rke2Version: v1.35.7+rke2r1
    rancherVersion: "2.14.4"
    servers:
      count: 1 # add loadBalancer: true from the start if it may become 3
    agents:
      default:
        count: 2
        instanceType: t3.large
