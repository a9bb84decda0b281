//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/muster/muster/components/outputs"
)

// line is one line of an answer. The last has no Progress.
type line struct {
	Progress  *progress        `json:"progress,omitempty"`
	Cluster   *outputs.Rancher `json:"cluster,omitempty"`
	Destroyed bool             `json:"destroyed,omitempty"`
	Error     string           `json:"error,omitempty"`
}

// answer streams lines of JSON to a client.
type answer struct {
	http.ResponseWriter
	begun bool
}

// send ignores errors: one ends the request's context, and so the operation. The
// deadline is for a client that stops reading, which would hold up the engine.
func (a *answer) send(l line) {
	a.begun = true
	a.Header().Set("Content-Type", "application/x-ndjson")
	control := http.NewResponseController(a.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(time.Minute))
	_ = json.NewEncoder(a).Encode(l)
	_ = control.Flush()
}

func (a *answer) report(news progress) { a.send(line{Progress: &news}) }

func (a *answer) fail(err error) {
	if !a.begun {
		a.Header().Set("Content-Type", "application/x-ndjson")
		a.WriteHeader(statusOf(err))
	}
	a.send(line{Error: err.Error()})
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, errBadRequest):
		return http.StatusBadRequest
	case errors.Is(err, errNoCluster), errors.Is(err, outputs.ErrAbsent):
		return http.StatusNotFound
	case errors.Is(err, errBusy):
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}
