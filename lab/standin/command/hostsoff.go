package main

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"golang.org/x/crypto/ssh"
)

// pretend stands for run in a lab whose hosts are off. It gives every result that any of Muster's steps has.
func (c *command) pretend() error {
	seed := sha256.Sum256([]byte(c.Connection.Host))
	hostKey, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(seed[:]).Public())
	if err != nil {
		return err
	}
	const rsaKeySize = 294 // a minion's public key, in DER
	key, revision := append(seed[:], make([]byte, rsaKeySize-len(seed))...), sha256.Sum256([]byte(c.Stdin))
	c.Stdout = fmt.Sprintf("result: hostKey=%sresult: key=%s\nresult: revision=%x\n"+
		"result: pki=/etc/salt/pki/master\nresult: served=\nresult: installed=yes\ndone",
		ssh.MarshalAuthorizedKey(hostKey), base64.StdEncoding.EncodeToString(key), revision[:16])
	return nil
}
