//go:build linux

package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// A job is work that may need namespaces of its own, which a running Go program cannot enter. So the program
// starts itself again as a helper, which does the job in an init function and exits.
type job struct {
	// Task is unpack, pack, remove or boot.
	Task, Dir string
	// Below and KeepFree are for unpack, and the rest for boot.
	Below         []string
	KeepFree      int64
	Root, Overlay string
	Command       []string
}

const (
	helperName = "archmax-sandbox"
	// A helper's exit codes carry the types of its errors.
	helperRefused, helperLacking = 3, 4
)

func init() {
	var j job
	if len(os.Args) != 2 || os.Args[0] != helperName || json.Unmarshal([]byte(os.Args[1]), &j) != nil {
		return
	}
	mapped := os.NewFile(3, "mapped")
	_, _ = io.Copy(io.Discard, mapped)
	_ = mapped.Close()
	err := j.do(0, os.Stdin, os.Stdout)
	if err == nil {
		syscall.Exit(0)
	}
	fmt.Fprint(os.Stderr, err)
	if _, refused := errors.AsType[*Invalid](err); refused {
		syscall.Exit(helperRefused)
	}
	if _, lacking := errors.AsType[*Unavailable](err); lacking {
		syscall.Exit(helperLacking)
	}
	syscall.Exit(1)
}

// do runs the job. Its shift is the offset of the machine's user ids, as this process sees them.
func (j job) do(shift int, in io.Reader, out io.Writer) error {
	switch j.Task {
	case "boot":
		return j.boot()
	case "unpack":
		left := layerBounds
		left.disk = freeSpace(j.Dir) - j.KeepFree
		return unpack(in, j.Dir, j.Below, shift, left)
	case "pack":
		return pack(out, j.Dir, shift, layerBounds)
	}
	return os.RemoveAll(j.Dir)
}

// start runs a helper in cmd's place. Without root, it is in a user namespace with these ids.
func (j job) start(ctx context.Context, cmd *exec.Cmd, ids idMaps) error {
	waiting, mapped, err := os.Pipe()
	if err != nil {
		return err
	}
	defer waiting.Close()
	defer mapped.Close()
	order, _ := json.Marshal(j)
	cmd.Path, cmd.Args = "/proc/self/exe", []string{helperName, string(order)}
	cmd.ExtraFiles = append([]*os.File{waiting}, cmd.ExtraFiles...)
	if !rootless() {
		return cmd.Start()
	}
	cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
	for capability := range uintptr(unix.CAP_SETFCAP + 1) {
		cmd.SysProcAttr.AmbientCaps = append(cmd.SysProcAttr.AmbientCaps, capability)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err = ids.apply(ctx, cmd.Process.Pid); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}

// asOwner runs the job with the rights needed for files that a machine's users own.
func (j job) asOwner(ctx context.Context, in io.Reader, out io.Writer) error {
	if !rootless() {
		return j.do(firstID, in, out)
	}
	ids, err := machineIDs()
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	helper := hostCommand(ctx, "/proc/self/exe")
	helper.Stdin, helper.Stdout, helper.Stderr = in, out, &complaint
	if err := j.start(ctx, helper, ids); err != nil {
		return err
	}
	switch err := helper.Wait(); {
	case err == nil:
		return nil
	case helper.ProcessState.ExitCode() == helperRefused:
		return &Invalid{complaint.String()}
	case helper.ProcessState.ExitCode() == helperLacking:
		return &Unavailable{complaint.String()}
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return fmt.Errorf("%s a layer: %w: %s", j.Task, err, &complaint)
	}
}

func remove(ctx context.Context, dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	return job{Task: "remove", Dir: dir}.asOwner(ctx, nil, nil)
}
