package spec

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/muster/muster/internal/check"
)

// ICPDocker is Docker on every node.
type ICPDocker struct {
	// Package is IBM's installer for Docker, such as `icp-docker-18.03.1_x86_64.bin`, which is
	// run with `--install`. Default: the distribution's docker.io. A change reaches only
	// machines that have no Docker yet, and the others warn of it.
	Package *File `config:"package"`
	// Device is the second disk. It is formatted only if blank; one with other data fails
	// `up`. Default: `/dev/xvdc`. A change takes effect at the next reboot, and moves no data.
	Device string `config:"device"`
}

// ICPRegistry is the one account of the registry on boot.
type ICPRegistry struct {
	// Username is the account's name. Default: `icpdeploy`. A change restarts the registry. An
	// installed ICP keeps the old login, so change it there too.
	Username string `config:"username"`
	// Password is the account's password. It is kept secret. Default: a generated one. A
	// change does the same.
	Password pulumi.StringInput `config:"password"`
}

var devicePath = check.Match(`/dev/[A-Za-z0-9/_.:-]+`, "a device such as /dev/xvdc")

func (d ICPDocker) resolve(at check.Field) ICPDocker {
	d.Package = d.Package.resolve(at.At("package"))
	d.Device = at.At("device").Text(cmp.Or(d.Device, "/dev/xvdc"), devicePath)
	return d
}

func (r ICPRegistry) resolve(at check.Field) ICPRegistry {
	r.Username = at.At("username").Text(cmp.Or(r.Username, ICPUser), userName)
	r.Password = at.At("password").Optional(r.Password, installerPassword)
	return r
}
