# Minions for a Salt master that you already have. Muster accepts and deletes their keys there, over SSH.
# Needs AWS credentials. The master must admit the minions' public addresses on ports 4505 and 4506.
#
#   pulumi stack init minions
#   cat examples/stacks/salt-existing-master.yaml >>Pulumi.minions.yaml
#   pulumi config set --path 'adminCidrs[0]' 198.51.100.7/32   # the address you deploy from
#   pulumi config set --path salt.master.host saltmaster.example.com
#   pulumi config set --path salt.master.ssh.user ops   # root, or with sudo and no password
#   pulumi config set --path salt.master.ssh.hostKey <ssh_host_ed25519_key.pub   # from the master's /etc/ssh
#   pulumi config set --path salt.master.ssh.privateKey --secret <ops.key   # or leave it to your SSH agent
#   pulumi up
config:
  aws:region: us-east-1
  muster:salt:
    count: 3
    namePrefix: web # web00 to web02, which must be free on the master
    version: "3008.7" # no newer than the master's
    instanceType: t3.medium
    grains:
      role: web
    highstate: true # up fails if a state does
