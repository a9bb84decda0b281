//go:build unix

// Command service makes Rancher clusters on request, with Pulumi's Automation API.
//
//	service -dir clusters -admin-cidr 198.51.100.7/32 &
//	curl --unix-socket clusters/socket -X PUT localhost/clusters/blue -d '{"agents": 2}'
//	curl --unix-socket clusters/socket localhost/clusters/blue/kubeconfig
//	curl --unix-socket clusters/socket -X DELETE localhost/clusters/blue
//
// The backend, its passphrase and the AWS credentials come from the environment.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/muster/muster/components"
)

// logger is not the default one, whose output Pulumi's SDK discards.
var logger = log.New(os.Stderr, "", log.LstdFlags)

func main() {
	var template components.RancherClusterArgs
	dir := flag.String("dir", "", "the `folder` for the socket, and for Pulumi's workspaces")
	region := flag.String("region", "us-east-1", "the AWS `region`")
	flag.StringVar(&template.RKE2Mirror, "rke2-mirror", "", "the `URL` of a mirror of RKE2's releases")
	flag.Func("admin-cidr", "a `range` that may reach the clusters; one must hold this machine", func(cidr string) error {
		template.AdminCidrs = append(template.AdminCidrs, cidr)
		return nil
	})
	flag.Parse()
	if err := serve(*dir, *region, template); err != nil {
		logger.Fatal(err)
	}
}

// serve runs until a signal, which cancels the operations and waits for them.
func serve(dir, region string, template components.RancherClusterArgs) error {
	if dir == "" {
		return errors.New("-dir is required")
	}
	if err := template.Validate(); err != nil {
		return err
	}
	clusters, err := newClusters(dir, region)
	if err != nil {
		return err
	}
	// The API has no login, so it is for those whom the socket's permissions admit.
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server := &http.Server{Handler: api{clusters, template}.routes(), BaseContext: func(net.Listener) context.Context { return ctx }}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	logger.Print("listening on ", listener.Addr())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.Background())
	}
}
