package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/pkg/sftp"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/muster/muster/lab/internal/profile"
)

const copyType = "command:remote:CopyToRemote"

// upload is a remote.CopyToRemote's inputs. The stand-in copies only a file asset, and rejects any other source.
type upload struct {
	Connection *connection
	Source     struct{ Path, Hash string }
	RemotePath string
	Triggers   []any
}

func checkUpload(inputs resource.PropertyMap) error {
	u, err := decode[upload](inputs)
	switch {
	case err != nil:
		return err
	case u.Source.Path == "": // flaw: so is a source that is not known yet
		return errors.New("either asset or archive must be set, and the lab's stand-in takes only a file asset")
	case !inputs.HasValue("remotePath"):
		return errors.New("remotePath is required")
	}
	return checkConnection(inputs)
}

// copy creates or updates an upload, and returns its state.
// Flaw: an update copies only for a new digest or path, so a changed host gets nothing.
func (p *provider) copy(op operation, inputs, oldState *structpb.Struct, preview bool) (*structpb.Struct, error) {
	state, stateErr := unmarshal(inputs)
	olds, oldsErr := unmarshal(oldState)
	u, err := decode[upload](state)
	previous, previousErr := decode[upload](olds)
	if err := errors.Join(stateErr, oldsErr, err, previousErr); err != nil {
		return nil, err
	}
	if !preview && !profile.HostsOff.On() && (u.Source.Hash != previous.Source.Hash || u.RemotePath != previous.RemotePath) {
		ctx, cancel := p.deadline(op)
		defer cancel()
		if err := u.run(ctx, p.statusLine(op.GetUrn())); err != nil {
			return nil, err
		}
	}
	return plugin.MarshalProperties(state, wire)
}

// run copies as the login user. Flaws: the file loses its mode, and is overwritten in place.
func (u upload) run(ctx context.Context, status func(string)) error {
	login, err := u.Connection.dial(ctx, status)
	if err != nil {
		return err
	}
	defer login.Close()
	client, err := sftp.NewClient(login, sftp.UseConcurrentWrites(true))
	if err != nil {
		return err
	}
	defer client.Close()
	local, err := os.Open(u.Source.Path)
	if err != nil {
		return err
	}
	defer local.Close()

	target := u.RemotePath
	switch info, err := client.Stat(target); {
	case errors.Is(err, fs.ErrNotExist):
		if err := client.MkdirAll(path.Dir(target)); err != nil {
			return fmt.Errorf("failed to create parent directories for %s: %w", target, err)
		}
	case err != nil:
		return fmt.Errorf("failed to stat remote path %s: %w", target, err)
	case info.IsDir():
		target = path.Join(target, path.Base(u.Source.Path))
	}
	remote, err := client.Create(target)
	if err != nil {
		return fmt.Errorf("failed to create remote file %s: %w", target, err)
	}
	defer remote.Close()
	if _, err := remote.ReadFrom(local); err != nil {
		return fmt.Errorf("failed to copy file %s to remote path %s: %w", u.Source.Path, target, err)
	}
	return nil
}
