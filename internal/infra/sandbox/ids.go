//go:build linux

package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"
)

const (
	idCount = 65536
	// firstID is the host's user id for a machine's root, when the server runs as
	// root. It is above the ranges that useradd hands out.
	firstID = 0x60000000
)

func rootless() bool { return os.Geteuid() != 0 }

// idMaps map a machine's users and groups to ids on the host.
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

// asOnHost returns the same ids under the numbers that they have on the host.
func (ids idMaps) asOnHost() idMaps {
	same := idMaps{slices.Clone(ids.users), slices.Clone(ids.groups)}
	for _, mappings := range [][]specs.LinuxIDMapping{same.users, same.groups} {
		for i := range mappings {
			mappings[i].ContainerID = mappings[i].HostID
		}
	}
	return same
}

// apply gives the ids to a process's new user namespace.
func (ids idMaps) apply(ctx context.Context, pid int) error {
	if err := mapIDs(ctx, "newuidmap", pid, ids.users); err != nil {
		return err
	}
	return mapIDs(ctx, "newgidmap", pid, ids.groups)
}

func mapIDs(ctx context.Context, program string, pid int, mappings []specs.LinuxIDMapping) error {
	args := fmt.Sprint(pid)
	for _, m := range mappings {
		args += fmt.Sprintf(" %d %d %d", m.ContainerID, m.HostID, m.Size)
	}
	return runOnHost(hostCommand(ctx, program, strings.Fields(args)...))
}
