//go:build unix

package main

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/events"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// progress is something that happened to one resource.
type progress struct {
	Resource string `json:"resource,omitempty"`
	// Status is started, done or failed for an operation, and the severity for a message.
	Status string `json:"status"`
	// Text is the operation, such as create, or the message.
	Text string `json:"text"`
}

// follow runs an operation, and reports its events on the caller's goroutine.
func follow(report func(progress), operate func(chan<- events.EngineEvent) error) error {
	stream, ended := make(chan events.EngineEvent), make(chan error)
	go func(stream chan<- events.EngineEvent) { ended <- operate(stream) }(stream)
	for {
		// Not a range: the SDK closes the stream only if the CLI got as far as opening it.
		select {
		case err := <-ended:
			return err
		case event, open := <-stream:
			if !open {
				stream = nil
			} else if news, ok := describe(event); ok {
				report(news)
			}
		}
	}
}

func describe(event events.EngineEvent) (progress, bool) {
	switch {
	case event.ResourcePreEvent != nil:
		return operation(event.ResourcePreEvent.Metadata, "started")
	case event.ResOutputsEvent != nil:
		return operation(event.ResOutputsEvent.Metadata, "done")
	case event.ResOpFailedEvent != nil:
		return operation(event.ResOpFailedEvent.Metadata, "failed")
	case event.DiagnosticEvent != nil:
		message := event.DiagnosticEvent
		text := strings.TrimSpace(colors.Never.Colorize(message.Message))
		return progress{nameOf(message.URN), message.Severity, text}, message.Severity != "debug" && text != ""
	}
	return progress{}, false
}

func operation(step apitype.StepEventMetadata, status string) (progress, bool) {
	return progress{nameOf(step.URN), status, string(step.Op)}, step.Op != apitype.OpSame
}

func nameOf(urn string) string {
	if !resource.URN(urn).IsValid() {
		return ""
	}
	return resource.URN(urn).Name()
}
