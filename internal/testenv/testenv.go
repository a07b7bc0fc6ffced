// Package testenv finds and starts the outside programs that tests run.
package testenv

import (
	"net"
	"os/exec"
	"strconv"
	"testing"
)

// Program gives the path of a program, or skips the test and says how to install it.
func Program(t testing.TB, name, install string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is missing; install it with: %s", name, install)
	}
	return path
}

// FreePort gives a loopback port for a program that cannot choose its own.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
