//go:build linux

package sandbox

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// nameServer is where slirp4netns answers for the host's resolver.
const nameServer = "10.0.2.3"

// connect gives the machine a network. Its root has neither CAP_NET_ADMIN to remove
// the routes that refuse Denied, nor CAP_NET_RAW to send around them.
func (m *Machine) connect(ctx context.Context, pid int, initInput, lock *os.File) error {
	enter := []string{"--target", strconv.Itoa(pid), "--net"}
	if rootless() {
		enter = append(enter, "--user", "--preserve-credentials")
	}
	routes := hostCommand(ctx, "nsenter", append(enter, "ip", "-batch", "-")...)
	routes.Stdin = strings.NewReader(refusals(m.host.options.Denied))
	if err := runOnHost(routes); err != nil {
		return fmt.Errorf("restrict the network: %w", err)
	}
	ready, complaint := newFirstByte(), newCapture(4<<10)
	readyEnd, drain, err := pipeTo(ready)
	if err != nil {
		return err
	}
	defer drain()
	slirp := hostCommand(context.WithoutCancel(ctx), "slirp4netns", "--configure", "--mtu=65520", "--disable-host-loopback",
		"--enable-sandbox", "--enable-seccomp", "--ready-fd=3", "--exit-fd=4", strconv.Itoa(pid), "tap0")
	slirp.Stderr, slirp.ExtraFiles = complaint, []*os.File{readyEnd, initInput, lock}
	if err := slirp.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- slirp.Wait() }()
	select {
	case <-ready.written:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-exited:
		return fmt.Errorf("start slirp4netns: %s", strings.TrimSpace(complaint.String()))
	}
}

// refusals returns the ip commands that block the denied networks. A machine has no IPv6 beyond its own loopback.
func refusals(denied []netip.Prefix) string {
	var commands strings.Builder
	for _, prefix := range denied {
		switch {
		case !prefix.Addr().Is4():
		case prefix.Bits() == 0: // the halves beat the default route
			commands.WriteString("route replace prohibit 0.0.0.0/1\nroute replace prohibit 128.0.0.0/1\n")
		default:
			fmt.Fprintf(&commands, "route replace prohibit %s metric 1\n", prefix.Masked())
		}
	}
	return commands.String()
}
