# Highly available Rancher in private subnets of your VPC, which need a route out through NAT.
# Needs AWS credentials, and Pulumi inside the network or on its VPN.
#
#   pulumi stack init production
#   cat examples/stacks/rancher-production.yaml >>Pulumi.production.yaml
#   pulumi config set --path 'adminCidrs[0]' 192.168.255.0/24   # the private range you deploy from
#   pulumi config set --path rancher.network.vpcId vpc-0123456789abcdef0
#   pulumi config set --path 'rancher.network.subnetIds[0]' subnet-0aaaaaaaaaaaaaaaa   # one in each zone
#   pulumi config set --path 'rancher.network.subnetIds[1]' subnet-0bbbbbbbbbbbbbbbb
#   pulumi config set --path 'rancher.network.subnetIds[2]' subnet-0cccccccccccccccc
#   pulumi config set --path rancher.rancher.hostname rancher.example.com   # you make its DNS record
#   pulumi config set --path rancher.snapshots.bucket example-etcd-snapshots   # a bucket of yours
#   pulumi up
config:
  aws:region: us-east-1
  muster:rancher:
    clusterName: production
    rke2Version: v1.35.7+rke2r1
    rancherVersion: "2.14.4"
    network:
      private: true
    ingressCidrs: [10.0.0.0/8] # users, and the clusters that Rancher manages
    servers:
      count: 3
      instanceType: m6i.xlarge
      taints: ["CriticalAddonsOnly=true:NoExecute"] # keeps workloads away from etcd
    agents:
      general:
        count: 3
        instanceType: m6i.xlarge
    snapshots:
      schedule: "0 */6 * * *"
    ebsCsiDriver:
      enabled: true
    tags:
      environment: production
