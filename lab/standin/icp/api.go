package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

const apiPort = "8001"

// Where ICP 3.1.2 leaves an administrator's credentials.
const (
	authorityFile = certificates + "/root-ca/ca.crt"
	adminFile     = certificates + "/kubernetes/kubecfg.crt"
	adminKeyFile  = certificates + "/kubernetes/kubecfg.key"
)

// issueCertificate makes one that serves as the authority, the API's and the administrator's.
func (c cluster) issueCertificate() error {
	public, private, err := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{c.config.Balancer}, NotAfter: time.Now().AddDate(1, 0, 0), IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = "kubecfg"
	certificate, signErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	errs := []error{err, signErr, keyErr}
	for name, block := range map[string]*pem.Block{
		authorityFile: {Type: "CERTIFICATE", Bytes: certificate}, adminFile: {Type: "CERTIFICATE", Bytes: certificate},
		adminKeyFile: {Type: "PRIVATE KEY", Bytes: key},
	} {
		path := filepath.Join(c.dir, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, pem.EncodeToMemory(block), 0o600))
	}
	return errors.Join(errs...)
}

// serveAPI answers only an administrator's deletion of a Node, which it logs.
func serveAPI(credentials []byte) error {
	pair, err := tls.X509KeyPair(credentials, credentials)
	if err != nil {
		return err
	}
	admins, routes := x509.NewCertPool(), http.NewServeMux()
	admins.AddCert(pair.Leaf)
	routes.HandleFunc("DELETE /api/v1/nodes/{name}", func(_ http.ResponseWriter, r *http.Request) { fmt.Println("deleted", r.PathValue("name")) })
	server := http.Server{Addr: ":" + apiPort, Handler: routes, ReadHeaderTimeout: time.Minute, TLSConfig: &tls.Config{
		Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: admins,
	}}
	return server.ListenAndServeTLS("", "")
}
