// Command login runs ssh to a node of the selected stack, by name, through its
// bastion and with strict host key checking. The private key is never written down.
//
//	go run github.com/muster/muster/cmd/login [-stack NAME] [COMPONENT/]NODE [COMMAND...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

func main() {
	stack := flag.String("stack", "", "the stack, if not the selected one")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: login [-stack NAME] [COMPONENT/]NODE [COMMAND...]")
	}
	flag.Parse()
	if flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	err := login(*stack, flag.Arg(0), flag.Args()[1:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode()) // pulumi or ssh has said why
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "login:", err)
		os.Exit(1)
	}
}

func login(stack, name string, command []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	pulumi := exec.CommandContext(ctx, "pulumi", "stack", "export", "--show-secrets", "--stack="+stack)
	pulumi.Stdin, pulumi.Stderr = terminal(), os.Stderr
	state, err := pulumi.Output()
	if err != nil {
		return err
	}
	found, err := findNode(state, name)
	if err != nil {
		return err
	}
	return found.ssh(ctx, command)
}

// terminal lets Pulumi ask for a passphrase, and keeps it from input that is meant for the node.
func terminal() io.Reader {
	if info, err := os.Stdin.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		return os.Stdin
	}
	return nil
}
