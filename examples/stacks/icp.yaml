# The fewest machines for IBM Cloud Private, prepared for its installer.
# Needs IAAS_CLASSIC_USERNAME and IAAS_CLASSIC_API_KEY.
#
#   pulumi stack init icp
#   cat examples/stacks/icp.yaml >>Pulumi.icp.yaml
#   pulumi config set --path 'adminCidrs[0]' 198.51.100.7/32   # the address you deploy from
#   pulumi up
config:
  muster:icp:
    datacenter: dal10
    master:
      count: 1
    mgmt:
      count: 0 # the master does its work
    proxy:
      count: 1
    worker:
      count: 2
