// Package sandbox runs Linux machines on runc. It bakes an image into a snapshot,
// starts machines from snapshots, and runs commands in them. No command ever runs on the host.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"time"
)

// Options describe a node.
type Options struct {
	// Dir holds the node's unpacked layers, machines and runtime state. One Host uses it at a time.
	Dir string
	// Runtime is runc's binary; "" looks for it in PATH.
	Runtime string
	// Transport pulls images; nil is Go's default.
	Transport http.RoundTripper
	// Denied is what an outbound machine cannot reach, besides the host's loopback.
	Denied []netip.Prefix
	// KeepFree is the free space, in bytes, that machines may not take from Dir's disk; 0 is 1 GiB.
	KeepFree int64
	Log      *slog.Logger
}

// Layers is where layers live for all nodes. A hash is the hex SHA-256 of the bytes.
type Layers interface {
	Put(ctx context.Context, content io.Reader) (hash string, err error)
	Open(ctx context.Context, hash string) (io.ReadCloser, error)
}

// A Snapshot is what machines start from.
type Snapshot struct {
	// Image is pinned by digest. For an archive it is the archive's own digest.
	Image string `json:"image"`
	// Layers are hashes, lowest first.
	Layers []string `json:"layers"`
	// Size is the bytes of the stored layers.
	Size int64 `json:"size"`
	// Env is the image's own environment, and never the recipe's.
	Env     []string `json:"env,omitempty"`
	WorkDir string   `json:"workDir"`
}

// Progress is a step of a bake, or a piece of its output.
type Progress struct {
	// Stage is pull, unpack, clis, init or save.
	Stage string
	// Done and Total count bytes. Total is 0 when it is not known.
	Done, Total int64
	Output      string
}

// A Boot describes a machine to start.
type Boot struct {
	// Name is any text that no running machine of the Host has.
	Name     string
	Snapshot Snapshot
	// From is the hash of a kept layer to start from, or "".
	From   string
	Layers Layers
	Limits
}

// A Command is a shell line, run as root.
type Command struct {
	// Dir is absolute, or relative to the snapshot's WorkDir.
	Line, Dir string
	// Env reaches the command through a pipe, and no file or argument.
	Env map[string]string
	// Secrets are masked in the output before it is cut. Those under four bytes are not.
	Secrets []string
	// Timeout is DefaultTimeout when 0.
	Timeout time.Duration
}

// A Result is how a command ended. When a limit ended it, the last line of Stderr says which.
type Result struct {
	ExitCode       int
	Stdout, Stderr string
	Duration       time.Duration
	// Truncated says that the middle of a stream was left out.
	Truncated, TimedOut bool
	// The machine met one of these limits while the command ran.
	OutOfMemory, OutOfProcesses, OutOfDisk bool
}

// The bounds of a command.
const (
	DefaultTimeout = 2 * time.Minute
	MaxTimeout     = 6 * time.Hour
	// MaxOutput is the bytes that a Result keeps of each stream.
	MaxOutput = 1 << 20
	// MaxLine is under the 128 KiB that Linux allows one argument or variable.
	MaxLine = 120 << 10
)

// ErrStopped is what a machine answers once it has stopped.
var ErrStopped = errors.New("the machine has stopped")

// Unavailable is the error for something that the host lacks. It says what to install.
type Unavailable struct{ Reason string }

func (e *Unavailable) Error() string { return e.Reason }

// Invalid is the error for a bad image, archive, CLI name, limit, path or
// folder, or for a step of a bake that failed.
type Invalid struct{ Reason string }

func (e *Invalid) Error() string { return e.Reason }

func invalid(format string, args ...any) error { return &Invalid{fmt.Sprintf(format, args...)} }
