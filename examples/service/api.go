//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/muster/muster/components"
	"github.com/muster/muster/components/spec"
)

// api is the HTTP side. A client cancels an operation by hanging up.
type api struct {
	clusters *clusters
	// template holds the arguments that clients do not choose.
	template components.RancherClusterArgs
}

// order is the body of a PUT.
type order struct {
	Agents *int `json:"agents"`
}

// errBadRequest marks the client's mistakes.
var errBadRequest = errors.New("bad request")

type handler func(*answer, *http.Request, components.RancherClusterArgs) error

func (a api) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("PUT /clusters/{name}", a.handle(a.put))
	mux.Handle("GET /clusters/{name}", a.handle(a.get))
	mux.Handle("GET /clusters/{name}/kubeconfig", a.handle(a.getKubeconfig))
	mux.Handle("DELETE /clusters/{name}", a.handle(a.delete))
	return mux
}

// handle gives a handler its own copy of the template, with a name that is valid.
func (a api) handle(serve handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		out, args := &answer{ResponseWriter: w}, a.template
		args.ClusterName = r.PathValue("name")
		err := badRequest(args.Validate())
		if err == nil {
			err = serve(out, r, args)
		}
		if err != nil {
			logger.Printf("%s %s: %v", r.Method, r.URL.EscapedPath(), err)
			out.fail(err)
		}
	}
}

func (a api) put(out *answer, r *http.Request, args components.RancherClusterArgs) error {
	var wanted order
	body := json.NewDecoder(r.Body)
	body.DisallowUnknownFields()
	if err := body.Decode(&wanted); err != nil {
		return badRequest(err)
	}
	if wanted.Agents == nil {
		return badRequest(errors.New("agents: is required"))
	}
	args.Agents = map[string]spec.RKE2Pool{"agent": {Count: wanted.Agents}}
	if err := args.Validate(); err != nil {
		return badRequest(err)
	}
	cluster, err := a.clusters.apply(r.Context(), &args, out.report)
	if err == nil {
		out.send(line{Cluster: &cluster}) // its secrets marshal as [secret]
	}
	return err
}

func (a api) get(out *answer, r *http.Request, args components.RancherClusterArgs) error {
	cluster, err := a.clusters.read(r.Context(), args.ClusterName)
	if err == nil {
		out.send(line{Cluster: &cluster})
	}
	return err
}

func (a api) getKubeconfig(out *answer, r *http.Request, args components.RancherClusterArgs) error {
	cluster, err := a.clusters.read(r.Context(), args.ClusterName)
	if err == nil {
		_, err = io.WriteString(out, cluster.Kubeconfig.Reveal())
	}
	return err
}

func (a api) delete(out *answer, r *http.Request, args components.RancherClusterArgs) error {
	err := a.clusters.destroy(r.Context(), args.ClusterName, out.report)
	if err == nil {
		out.send(line{Destroyed: true})
	}
	return err
}

func badRequest(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errBadRequest, err)
}
