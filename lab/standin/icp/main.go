// Command icp is a stand-in for IBM Cloud Private 3.1.2. pack.sh makes it the entry point of two Docker images: the
// installer, and the console that the installer starts. No Kubernetes runs.
package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "fatal:", err)
		os.Exit(1)
	}
}

// changeable are the kinds of node that can be added and removed after the install.
var changeable = []string{"worker", "proxy", "management", "va"}

func run(args []string) error {
	switch {
	case slices.Equal(args, []string{"console", apiPort}):
		return serveAPI([]byte(os.Getenv("CREDENTIALS")))
	case len(args) == 2 && args[0] == "console":
		return serveConsole(args[1])
	case os.Getenv("LICENSE") != "accept":
		return errors.New("accept the licence with -e LICENSE=accept")
	case slices.Equal(args, []string{"cp", "-r", "cluster", "/data"}):
		return copyTemplate("/data/cluster")
	}

	c, err := loadCluster("/installer/cluster")
	if err := errors.Join(err, c.log(args)); err != nil {
		return err
	}
	switch {
	case slices.Equal(args, []string{"install"}):
		return c.install()
	case len(args) == 3 && slices.Contains(changeable, args[0]) && args[1] == "-l":
		return c.change("join", args[2], args[0])
	case len(args) == 3 && args[0] == "uninstall" && args[1] == "-l":
		return c.change("leave", args[2], changeable...)
	default:
		return fmt.Errorf("the lab's stand-in for the installer cannot run %q", args)
	}
}

// serveConsole answers with httptest's certificate, which like a new cluster's is one that nobody trusts.
func serveConsole(port string) (err error) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		name, _ := os.Hostname()
		fmt.Fprintln(w, "IBM Cloud Private stand-in on", name)
	}))
	if server.Listener, err = net.Listen("tcp", ":"+port); err != nil {
		return err
	}
	server.StartTLS()
	select {}
}
