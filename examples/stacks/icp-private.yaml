# Highly available machines for IBM Cloud Private, with no public interface. Needs IAAS_CLASSIC_USERNAME and
# IAAS_CLASSIC_API_KEY, Pulumi on IBM's private network or its VPN, and a NAT gateway on the VLAN (or hosts.proxy).
#
#   pulumi stack init private
#   cat examples/stacks/icp-private.yaml >>Pulumi.private.yaml
#   pulumi config set --path 'adminCidrs[0]' 192.168.255.0/24   # the private range you deploy from
#   pulumi config set --path icp.privateVlan.router bcr01a   # your VLAN
#   pulumi config set --path icp.privateVlan.number 1201
#   pulumi up --parallel 32
config:
  muster:icp:
    deployment: private
    datacenter: dal10
    privateNetworkOnly: true
    master:
      count: 3
    proxy:
      count: 2
    worker:
      count: 3
      cores: 8
