package sandbox

import (
	"fmt"
	"strings"
)

// Support is what a host can do for machines.
type Support struct {
	Runtime string `json:"runtime"`
	Version string `json:"version,omitempty"`
	// Ready says that machines can start. If they cannot, Missing says what to install.
	Ready    bool   `json:"ready"`
	Missing  string `json:"missing,omitempty"`
	Rootless bool   `json:"rootless"`
	// No machine starts without these two.
	UserNamespace bool `json:"userNamespace"`
	Seccomp       bool `json:"seccomp"`
	// Machines start without a limit that cannot be enforced.
	MemoryLimit  bool `json:"memoryLimit"`
	CPULimit     bool `json:"cpuLimit"`
	ProcessLimit bool `json:"processLimit"`
	// Outbound says that machines can have a network. If they cannot, OutboundMissing says what to install.
	Outbound        bool   `json:"outbound"`
	OutboundMissing string `json:"outboundMissing,omitempty"`
}

// Unenforced names the limits that machines run without.
func (s Support) Unenforced() (names []string) {
	if !s.MemoryLimit {
		names = append(names, "memory")
	}
	if !s.CPULimit {
		names = append(names, "CPU")
	}
	if !s.ProcessLimit {
		names = append(names, "process")
	}
	return names
}

// String is one line for the start-up report.
func (s Support) String() string {
	if !s.Ready {
		return "unavailable: " + s.Missing
	}
	runtime, limits, network := s.Runtime+" "+s.Version, "memory, CPU and process limits", "outbound network"
	if s.Rootless {
		runtime += " (rootless)"
	}
	if names := s.Unenforced(); names != nil {
		limits = "limits NOT enforced, for want of a cgroup to write: " + strings.Join(names, ", ")
	}
	if !s.Outbound {
		network = "no network: " + s.OutboundMissing
	}
	return fmt.Sprintf("%s; user namespace and seccomp; %s; %s", runtime, limits, network)
}
