package testenv

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// A service is a program on loopback that lasts as long as the test process,
// however that ends, and then takes its folder with it.
type service struct {
	dir string
	// leash is the shell's input, whose end stops the program.
	leash io.WriteCloser
	shell *exec.Cmd
}

const leashScript = `signal=$1; shift; "$@" >"$PWD/log" 2>&1 & read -r _; kill -"$signal" $!; wait; rm -rf "$PWD"`

// makeUnprivilegedDir makes the folder of a program that refuses to run as root,
// and gives what its command must start with.
func (s *service) makeUnprivilegedDir(pattern string) (prefix []string, err error) {
	if s.dir, err = os.MkdirTemp("", pattern); err != nil || os.Geteuid() != 0 {
		return nil, err
	}
	return []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, os.Chown(s.dir, 65534, 65534)
}

func (s *service) start(stopSignal string, command []string, ready func() error) error {
	shell := exec.Command("sh", append([]string{"-c", leashScript, "sh", stopSignal}, command...)...)
	shell.Dir = s.dir
	var err error
	if s.leash, err = shell.StdinPipe(); err == nil {
		err = shell.Start()
	}
	if err != nil {
		return err
	}
	s.shell = shell
	// None of the programs tells when it is ready, so they are asked.
	attempts := time.NewTicker(50 * time.Millisecond)
	defer attempts.Stop()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); <-attempts.C {
		if err = ready(); err == nil {
			return nil
		}
	}
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return fmt.Errorf("%s did not start: %w\n%s", command[0], err, log)
}

// stop ends the program, if it was started, and waits for it.
func (s *service) stop() {
	if s.shell != nil {
		_ = s.leash.Close()
		_ = s.shell.Wait()
	}
}
