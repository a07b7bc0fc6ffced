//go:build linux

package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"syscall"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"
)

const (
	idCount = 65536
	// firstID is a machine's root on the host, when the server is root. It is above the ranges that useradd hands out.
	firstID = 0x60000000
)

func rootless() bool { return os.Geteuid() != 0 }

// idMaps say who a machine's users and groups are on the host.
type idMaps struct{ users, groups []specs.LinuxIDMapping }

func machineIDs() (ids idMaps, err error) {
	if !rootless() {
		shifted := []specs.LinuxIDMapping{{HostID: firstID, Size: idCount}}
		return idMaps{shifted, shifted}, nil
	}
	if _, err := exec.LookPath("newuidmap"); err != nil {
		return ids, &Unavailable{"sandboxes without root need newuidmap; install it with: apt-get install uidmap"}
	}
	if ids.users, err = subordinates("/etc/subuid", os.Geteuid()); err == nil {
		ids.groups, err = subordinates("/etc/subgid", os.Getegid())
	}
	return ids, err
}

// subordinates maps root to the server's own id, and the others to its range in a file such as /etc/subuid.
func subordinates(file string, own int) ([]specs.LinuxIDMapping, error) {
	uid := strconv.Itoa(os.Geteuid())
	name := uid
	if account, err := user.LookupId(uid); err == nil {
		name = account.Username
	}
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		var first, count uint32
		owner, span, _ := strings.Cut(line, ":")
		if _, err := fmt.Sscanf(span, "%d:%d", &first, &count); err == nil && (owner == name || owner == uid) && count >= idCount-1 {
			return []specs.LinuxIDMapping{{HostID: uint32(own), Size: 1}, {ContainerID: 1, HostID: first, Size: idCount - 1}}, nil
		}
	}
	return nil, &Unavailable{fmt.Sprintf("sandboxes without root need %d ids for %s in %s; give a free range, as by: usermod --add-subuids 200000-265535 --add-subgids 200000-265535 %[2]s", idCount, name, file)}
}

// A job unpacks, packs or removes files that belong to a machine's users.
type job struct {
	Task, Dir string
	KeepFree  int64
}

// do takes what the machine's ids are raised by, as this process sees them.
func (j job) do(shift int, in io.Reader, out io.Writer) error {
	switch j.Task {
	case "unpack":
		left := layerBounds
		left.disk = freeSpace(j.Dir) - j.KeepFree
		return unpack(in, j.Dir, shift, left)
	case "pack":
		return pack(out, j.Dir, shift, layerBounds)
	}
	return os.RemoveAll(j.Dir)
}

func remove(ctx context.Context, dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	return job{Task: "remove", Dir: dir}.asOwner(ctx, nil, nil)
}

const (
	helperName = "archmax-layers"
	// Its exit codes carry the types of errors.
	helperRefused, helperLacking = 3, 4
)

// Without root, only a process in a user namespace may handle a machine's files, and a Go
// program cannot enter one. So the program runs itself again, and turns off here before main.
func init() {
	var j job
	if len(os.Args) != 2 || os.Args[0] != helperName || json.Unmarshal([]byte(os.Args[1]), &j) != nil {
		return
	}
	_, _ = io.Copy(io.Discard, os.NewFile(3, "mapped"))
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

// asOwner does a job with power over a machine's files.
func (j job) asOwner(ctx context.Context, in io.Reader, out io.Writer) error {
	if !rootless() {
		return j.do(firstID, in, out)
	}
	ids, err := machineIDs()
	if err != nil {
		return err
	}
	waiting, mapped, err := os.Pipe()
	if err != nil {
		return err
	}
	defer waiting.Close()
	defer mapped.Close()
	var complaint bytes.Buffer
	order, _ := json.Marshal(j)
	helper := hostCommand(ctx, "/proc/self/exe", string(order))
	helper.Args[0], helper.Stdin, helper.Stdout, helper.Stderr, helper.ExtraFiles = helperName, in, out, &complaint, []*os.File{waiting}
	helper.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
	helper.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID}
	if err := helper.Start(); err != nil {
		return err
	}
	mapErr := cmp.Or(mapIDs(ctx, "newuidmap", helper.Process.Pid, ids.users), mapIDs(ctx, "newgidmap", helper.Process.Pid, ids.groups))
	if mapErr != nil {
		_ = helper.Process.Kill()
	}
	_ = mapped.Close()
	switch err := helper.Wait(); {
	case err == nil:
		return nil
	case helper.ProcessState.ExitCode() == helperRefused:
		return &Invalid{complaint.String()}
	case helper.ProcessState.ExitCode() == helperLacking:
		return &Unavailable{complaint.String()}
	default:
		return cmp.Or(ctx.Err(), mapErr, fmt.Errorf("%s a layer: %w: %s", j.Task, err, &complaint))
	}
}

func mapIDs(ctx context.Context, program string, pid int, mappings []specs.LinuxIDMapping) error {
	args := fmt.Sprint(pid)
	for _, m := range mappings {
		args += fmt.Sprintf(" %d %d %d", m.ContainerID, m.HostID, m.Size)
	}
	return runOnHost(hostCommand(ctx, program, strings.Fields(args)...))
}
