package main

import (
	"embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/muster/muster/scripts"
)

//go:embed baseline/*.tf
var baseline embed.FS

var usedStep = regexp.MustCompile(`local\.step\.(\w+)`)

// variables are those of all baselines. OpenTofu only warns of one that a baseline does not declare.
type variables struct {
	Nodes           int     `json:"nodes"`
	RKE2Version     string  `json:"rke2_version,omitempty"`
	RancherVersion  string  `json:"rancher_version,omitempty"`
	SaltVersion     string  `json:"salt_version,omitempty"`
	SaltFingerprint string  `json:"salt_fingerprint,omitempty"`
	Master          *master `json:"master,omitempty"`
}

// master is the output of saltmaster.tf.
type master struct {
	VPC        string `json:"vpc"`
	Subnet     string `json:"subnet"`
	Group      string `json:"group"`
	PrivateIP  string `json:"privateIp"`
	PublicIP   string `json:"publicIp"`
	PrivateKey string `json:"privateKey"`
}

// newBaseline readies the current folder for apply, with the functions of a system's scripts that the files call.
func (r *run) newBaseline(system string, values variables, files ...string) {
	for _, file := range append(files, "common") {
		hcl, err := baseline.ReadFile("baseline/" + file + ".tf")
		r.check(err)
		r.write(file+".tf", string(hcl))
		for _, step := range usedStep.FindAllStringSubmatch(string(hcl), -1) {
			source, err := scripts.Source(system, step[1])
			r.check(err)
			r.write("steps/"+step[1]+".sh", source)
		}
	}
	r.write("terraform.tfvars.json", r.encode(values))
	r.inLab("tofu", "init")
}

func (r *run) newRancherBaseline(agents int, more ...string) {
	r.newBaseline("rancher", variables{Nodes: agents, RKE2Version: rke2Version, RancherVersion: rancherVersion},
		append(more, "aws", "network", "rancher")...)
}

func (r *run) newSaltBaseline(values variables, files ...string) {
	values.SaltVersion, values.SaltFingerprint = r.saltRelease()
	r.newBaseline("salt", values, append(files, "aws", "salt")...)
}

func (r *run) tofu(name string, parallel int, args ...string) (elapsed func() sample) {
	return r.timed(name, append(append([]string{"tofu"}, args...), "-no-color", fmt.Sprint("-parallelism=", parallel))...)
}

func (r *run) apply(parallel int) (elapsed func() sample) {
	return r.tofu("apply", parallel, "apply", "-auto-approve")
}

// existingMaster builds a Salt master, in a network and a state of its own.
func (r *run) existingMaster() (m master) {
	r.cwd = filepath.Join(r.dir, "master")
	defer func() { r.cwd = r.dir }()
	r.write(".keep", "")
	r.newSaltBaseline(variables{}, "network", "saltmaster")
	r.tofu("master", wide, "apply", "-auto-approve")
	r.check(json.Unmarshal([]byte(r.inLab("tofu", "output", "-json", "master")), &m))
	return m
}
