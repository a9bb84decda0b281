// Package sshconfig holds what the output sshConfig and cmd/login both tell ssh.
package sshconfig

// Entry is the format of a host's entry. It takes an alias, an address, a port, a user and
// the stem of the known_hosts file's name. It turns UpdateHostKeys off, or ssh would learn
// to trust the first-contact key.
const Entry = `Host %[1]s
  HostName %[2]s
  Port %[3]d
  User %[4]s
  HostKeyAlias %[1]s
  UserKnownHostsFile %[5]s.known_hosts
  StrictHostKeyChecking yes
  UpdateHostKeys no
`
