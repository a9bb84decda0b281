// Package aws is the lab's AWS: the real moto server, mended where the Terraform provider would notice a gap.
package aws

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"

	"github.com/muster/muster/lab/internal/hosts"
	"github.com/muster/muster/lab/internal/profile"
)

const (
	// Address is where clients find the API, on the lab's own loopback.
	Address     = "127.0.0.1:4566"
	motoAddress = "127.0.0.1:4567"
)

//go:embed *.py
var sources embed.FS

// Command prepares the moto server, to be run from dir with the Python of a conda environment.
func Command(ctx context.Context, conda, dir string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, conda+"/bin/python", dir+"/server.py", motoAddress, hosts.PublicRange)
	return cmd, os.CopyFS(dir, sources)
}

// Cloud reads moto's machines.
type Cloud struct{}

// Machines implements hosts.Cloud.
func (Cloud) Machines(ctx context.Context) ([]hosts.Machine, error) {
	var machines []hosts.Machine
	err := call(ctx, http.MethodGet, "/lab/machines", &machines)
	for i := range machines {
		machines[i].BootTime = profile.EC2Boot
	}
	return machines, err
}

// Terminate implements hosts.Cloud.
func (Cloud) Terminate(ctx context.Context, id string) error {
	return call(ctx, http.MethodDelete, "/lab/machines/"+id, new(any))
}

func call(ctx context.Context, method, path string, result any) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+motoAddress+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("moto: %s %s: %s", method, path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(result)
}

var readOnly = regexp.MustCompile(`(^|&)Action=(Describe|Get|List)`)

// API serves the AWS API. It answers a call that may have changed something only after reconcile has run,
// so a host exists, or is gone, by the time that the caller hears so.
func API(reconcile func(context.Context) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			refuse(w, r, err)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))

		moto := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: motoAddress})
		moto.ErrorHandler = refuse
		moto.ModifyResponse = func(response *http.Response) error {
			switch {
			case response.StatusCode >= http.StatusInternalServerError:
				return errors.New("moto could not handle this call: see the lab's log")
			case readOnly.Match(body):
				return nil
			default:
				return reconcile(r.Context())
			}
		}
		// moto finishes a call even if its caller is interrupted, and the hosts must follow.
		ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
		defer cancel()
		moto.ServeHTTP(w, r.WithContext(ctx))
	})
}

// refuse reports the lab's own failure as a client error, since the provider retries a server error for an hour.
func refuse(w http.ResponseWriter, _ *http.Request, err error) {
	w.WriteHeader(http.StatusBadRequest)
	fmt.Fprintf(w, "<Response><Errors><Error><Code>LabFailure</Code><Message>%s</Message></Error></Errors></Response>",
		html.EscapeString(err.Error()))
}
