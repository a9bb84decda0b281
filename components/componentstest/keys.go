package componentstest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"golang.org/x/crypto/ssh"
)

var keyResources = map[string]func(Resource) computed{
	"tls:index/privateKey:PrivateKey":               newPrivateKey,
	"tls:index/selfSignedCert:SelfSignedCert":       newCertificate,
	"tls:index/certRequest:CertRequest":             newCertificate,
	"tls:index/locallySignedCert:LocallySignedCert": newCertificate,
	"random:index/randomPassword:RandomPassword":    newPassword,
	"random:index/randomId:RandomId":                newRandomID,
}

// newPrivateKey gives an Ed25519 key whatever was asked for, as the only kind
// that is quick to derive from a name.
func newPrivateKey(r Resource) computed {
	key := ed25519.NewKeyFromSeed(seed(r.Name))
	// Neither fails for an Ed25519 key.
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	public, _ := x509.MarshalPKIXPublicKey(key.Public())
	secret := resource.MakeSecret(resource.NewProperty(pemText("PRIVATE KEY", private)))
	return computed{
		"privateKeyPem":     secret,
		"privateKeyOpenssh": secret,
		"publicKeyPem":      pemText("PUBLIC KEY", public),
		"publicKeyOpenssh":  sshPublicKey(r.Name),
	}
}

func sshPublicKey(name string) string {
	key, _ := ssh.NewPublicKey(ed25519.NewKeyFromSeed(seed(name)).Public())
	return string(ssh.MarshalAuthorizedKey(key))
}

func pemText(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// newCertificate gives one that parses. It signs itself, and says nothing of what was asked for.
func newCertificate(r Resource) computed {
	key, subject := ed25519.NewKeyFromSeed(seed(r.key())), pkix.Name{CommonName: r.Name}
	template := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: subject, NotBefore: time.Unix(0, 0), NotAfter: time.Unix(1<<32, 0)}
	// Neither fails for these templates, and Ed25519 signs without randomness.
	certificate, _ := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	request, _ := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: subject}, key)
	return computed{"certPem": pemText("CERTIFICATE", certificate), "certRequestPem": pemText("CERTIFICATE REQUEST", request)}
}

func newPassword(r Resource) computed {
	return computed{"result": resource.MakeSecret(resource.NewProperty(fmt.Sprintf("%x", seed(r.Name)[:16])))}
}

func newRandomID(r Resource) computed { return computed{"hex": fmt.Sprintf("%x", seed(r.Name)[:4])} }
