//go:build linux

package sandbox

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

// The addresses of the test's own hosts.
const (
	publicHost  = "203.0.113.5"
	privateHost = "10.9.0.5"
)

// inOwnNetwork runs the test again in namespaces whose only hosts are its own, and whose user
// nobody has subordinate ids. It says whether this is that run.
func inOwnNetwork(t *testing.T) bool {
	if os.Getenv("SANDBOX_TEST_NETWORK") != "" {
		return true
	}
	t.Parallel()
	testenv.SandboxArchive(t)
	testenv.Program(t, "slirp4netns", "apt-get install slirp4netns iproute2")
	if rootless() {
		t.Skip("making a network takes root")
	}
	runAgain(t, t.Name(), "exec")
	return false
}

// runAgain runs tests through a shell command, in namespaces of their own.
func runAgain(t *testing.T, tests, through string) {
	const setup = `set -e; chmod 1777 . ; chmod 711 ..; cp "$0" tests
echo nameserver 127.0.0.1 >resolver; mount --bind resolver /etc/resolv.conf
echo nobody:200000:65536 >ids; mount --bind ids /etc/subuid; mount --bind ids /etc/subgid
ip link set lo up; ip address add ` + publicHost + ` dev lo; ip address add ` + privateHost + ` dev lo
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
`
	again := exec.Command("sh", "-c", setup+through+` ./tests -test.v -test.run "$1"`, os.Args[0], tests)
	again.Dir = t.TempDir()
	again.Env = append(os.Environ(), "SANDBOX_TEST_NETWORK=own", "TMPDIR="+again.Dir)
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS}
	if output, err := again.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") || strings.Contains(string(output), "--- SKIP") {
		t.Errorf("%v\n%s", err, output)
	}
}

// TestWithoutRoot leaves out the memory hog, which no limit would stop.
func TestWithoutRoot(t *testing.T) {
	t.Parallel()
	testenv.SandboxArchive(t)
	testenv.Program(t, "newuidmap", "apt-get install uidmap")
	testenv.Program(t, "slirp4netns", "apt-get install slirp4netns iproute2")
	if rootless() {
		t.Skip("the other tests are already running without root")
	}
	runAgain(t, "^Test(AMachine|AKept|AFull|ADaemon|AnArchive|Files|Secrets|Recover|Prune|Outbound|Limits)/^[^m]", "exec setpriv --reuid=65534 --regid=65534 --clear-groups")
}

// serveNames answers every question for an IPv4 address with publicHost.
func serveNames(t *testing.T) {
	server, err := net.ListenPacket("udp", "127.0.0.1:53")
	must(t, err)
	t.Cleanup(func() { _ = server.Close() })
	go func() {
		for message := make([]byte, 512); ; {
			n, from, err := server.ReadFrom(message)
			if err != nil {
				return
			}
			reply := message[:n]
			reply[2], reply[3] = 0x81, 0x80
			if binary.BigEndian.Uint16(reply[n-4:]) == 1 {
				reply[7] = 1
				reply = append(append(reply, 0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4), net.ParseIP(publicHost).To4()...)
			}
			_, _ = server.WriteTo(reply, from)
		}
	}()
}

func TestOutboundReachesOnlyWhatIsAllowed(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	serveNames(t)
	listener, err := net.Listen("tcp", ":80")
	must(t, err)
	defer listener.Close()
	go func() {
		_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") }))
	}()
	get := func(host string) string { return "timeout 2 wget -qO- http://" + host + "/ || echo refused" }
	denied := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("169.254.0.0/16"), netip.MustParsePrefix("fc00::/7")}
	n := newNode(t, Options{Denied: denied}).bake(Recipe{InitScript: "wget -qO fetched http://packages.test/", Limits: Limits{Outbound: true}})

	m := n.start(Boot{Limits: Limits{Outbound: true}})
	expect(t, m, "cat fetched", "reached")
	expect(t, m, get(publicHost), "reached")
	expect(t, m, "ip route del 10.0.0.0/8 || ip route add "+privateHost+" via 10.0.2.2 || echo refused", "refused")
	// 10.0.2.2 and 10.0.2.3 stand for the host's loopback.
	for _, host := range []string{privateHost, "127.0.0.1", "10.0.2.2", "10.0.2.3"} {
		expect(t, m, get(host), "refused")
	}
	expect(t, m, "ip route | awk '$1 == \"prohibit\" { print $2 }'", "10.0.0.0/8\n169.254.0.0/16")
	expect(t, n.start(Boot{Name: "offline"}), get(publicHost), "refused")

	for want, denied := range map[string][]netip.Prefix{"reached": nil, "refused": {netip.MustParsePrefix("0.0.0.0/0")}} {
		n.options.Denied = denied
		expect(t, n.start(Boot{Name: want, Limits: Limits{Outbound: true}}), get(privateHost), want)
	}
}
