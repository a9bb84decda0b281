package hosts

import (
	"fmt"
	"time"

	"github.com/muster/muster/lab/internal/profile"
)

var slowServices = []string{"docker", "docker-registry", "rke2-agent", "rke2-server", "salt-master", "salt-minion"}

// delays returns the files that give a new host the profile's latency. The host boots at once, so that the work of
// booting falls within bootTime, but lets nobody in and runs none of user data's commands before that is over.
func delays(bootTime time.Duration) map[string]string {
	files := map[string]string{
		"usr/lib/lab-await-boot.sh": fmt.Sprintf("left=$((%d - $(date +%%s%%3N)))\n[ $left -le 0 ] || sleep ${left}e-3\n",
			time.Now().Add(bootTime).UnixMilli()),
	}
	dropIn := func(service, settings string) {
		files["etc/systemd/system/"+service+".service.d/lab-latency.conf"] = "[Service]\n" + settings + "\n"
	}
	for _, service := range []string{"ssh", "cloud-final"} {
		dropIn(service, "ExecStartPre=/bin/sh /usr/lib/lab-await-boot.sh")
	}
	for _, service := range slowServices {
		dropIn(service, fmt.Sprintf("ExecStartPre=/bin/sleep %g\nEnvironment=%s=1", profile.Service.Seconds(), profile.Latency))
	}
	return files
}
