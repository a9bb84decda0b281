package instance

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/muster/muster/lab/internal/aws"
	"github.com/muster/muster/lab/internal/hosts"
	"github.com/muster/muster/lab/internal/ibm"
	"github.com/muster/muster/lab/internal/internet"
)

// Serve is the process that Up starts. It returns when any service fails, which ends the whole lab.
func (l Lab) Serve(ctx context.Context, image, conda, kubernetes string) error {
	if os.Getpid() != 2 { // tini's only child, in a new PID namespace
		return errors.New("serve runs only in the namespaces that lab/run makes for it")
	}
	syscall.Umask(0o022)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s := services{ctx, fail}

	ibmCloud := ibm.Store(l.Path("ibm"))
	fleet, err := hosts.NewFleet(ctx, l.Name, l.Path(), image+"/rootfs:"+kubernetes, aws.Cloud{}, ibmCloud)
	if err != nil {
		return err
	}
	moto, err := aws.Command(ctx, conda, l.Path("moto"))
	if err != nil {
		return err
	}
	mirrorTLS, err := internet.MirrorTLS(l.Path("ca.pem"))
	if err != nil {
		return err
	}
	mirror := internet.Mirror(l.Path())
	// Written once, since every command in the lab has this very file mounted.
	if err := os.WriteFile(l.Path("resolv.conf"), []byte("nameserver "+hosts.Gateway+"\n"), 0o644); err != nil {
		return err
	}

	s.run(moto)
	s.run(internet.NameServer(ctx))
	go func() { fail(internet.ServeNames(fleet.Resolve)) }()
	s.serve("tcp", aws.Address, nil, aws.API(fleet.Reconcile))
	s.serve("tcp", hosts.Mirror+":4566", nil, aws.API(fleet.Reconcile)) // for hosts, which keep snapshots in S3
	s.serve("tcp", ibm.Address, nil, ibm.API(fleet.Reconcile))
	s.serve("tcp", ibm.StorageAddress, nil, ibmCloud.FileServer())
	s.serve("tcp", hosts.Mirror+":80", nil, mirror)
	s.serve("tcp", hosts.Mirror+":443", mirrorTLS, mirror)
	s.serve("tcp", hosts.Proxy+":3128", nil, internet.Proxy())
	s.serve("tcp", hosts.Proxy+":3129", nil, internet.WithPassword(internet.Proxy()))

	// The socket opens last, because it says that the lab is ready.
	if err := awaitClouds(ctx, fleet); err != nil {
		return err
	}
	s.serve("unix", l.Path("socket"), nil, controlAPI(fleet))
	<-ctx.Done()
	return context.Cause(ctx)
}

// awaitClouds repeats the first reconciliation until every cloud is listening.
func awaitClouds(ctx context.Context, fleet *hosts.Fleet) error {
	for ctx.Err() == nil {
		if err := fleet.Reconcile(ctx); !errors.Is(err, syscall.ECONNREFUSED) {
			return errors.Join(context.Cause(ctx), err)
		}
		time.Sleep(50 * time.Millisecond)
	}
	return context.Cause(ctx)
}

// services starts things that are meant to run for ever, and reports the first that does not.
type services struct {
	ctx  context.Context
	fail context.CancelCauseFunc
}

func (s services) run(cmd *exec.Cmd) {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	go func() { s.fail(errors.Join(fmt.Errorf("%s ended", cmd.Path), cmd.Run())) }()
}

func (s services) serve(network, address string, config *tls.Config, handler http.Handler) {
	listener, err := new(net.ListenConfig).Listen(s.ctx, network, address)
	if err != nil {
		s.fail(err)
		return
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { s.fail(server.Serve(listener)) }()
}
