# Two Salt minions and their master, in a new VPC. Needs AWS credentials.
#
#   pulumi stack init salt
#   cat examples/stacks/salt.yaml >>Pulumi.salt.yaml
#   pulumi config set --path 'adminCidrs[0]' 198.51.100.7/32   # the address you deploy from
#   pulumi up
config:
  aws:region: us-east-1
  muster:salt:
    count: 2 # minion00 and minion01
    version: "3008.7"
    instanceType: t3.medium
    grains:
      role: web
    master:
      create: true
