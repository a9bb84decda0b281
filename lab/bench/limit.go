package main

import (
	"time"

	"github.com/muster/muster/lab/internal/profile"
)

// A limit is the longest chain of delays that no tool could avoid. It allows nothing for real work, for starting the
// tool or for building the network, and takes every wait but the provider's to hold no slot.

// providerWait is how long the AWS provider holds a slot for each instance, before it first looks at it.
const providerWait = 10 * time.Second

// ec2Limit is when the last of so many machines runs its service.
func ec2Limit(machines, parallel int) time.Duration {
	lastLaunch := time.Duration((machines-1)/parallel) * providerWait
	return lastLaunch + max(providerWait, profile.EC2Boot) + profile.Download + profile.Service
}

// rancherLimit has the server go first, and its chart install while the agents do.
func rancherLimit(agents, parallel int) time.Duration {
	return max(ec2Limit(1, parallel)+profile.Chart, ec2Limit(1+agents, parallel))
}

// upgradeLimit has all nodes download together, and then restart one at a time.
func upgradeLimit(nodes int) time.Duration {
	return profile.Download + time.Duration(nodes)*profile.Service
}

// icpLimit has all machines ordered at once. A balancer needs the subnet of one, and a share can be granted afterwards.
const icpLimit = profile.IBMMachine + max(max(profile.Download, profile.IBMShare)+profile.Service, profile.IBMBalancer)
