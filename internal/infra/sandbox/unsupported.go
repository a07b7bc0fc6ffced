//go:build !linux

package sandbox

import (
	"cmp"
	"context"
	"io"
	"time"
)

var errNotLinux = &Unavailable{"sandboxes need Linux; run the server on a Linux host or virtual machine that has runc"}

// A Host runs no machines on this system.
type Host struct{ runtime string }

// Open returns a Host that refuses to bake and start.
func Open(o Options) *Host { return &Host{cmp.Or(o.Runtime, "runc")} }

// Support says that Linux is missing.
func (h *Host) Support(context.Context) Support {
	return Support{Runtime: h.runtime, Missing: errNotLinux.Reason}
}

func (*Host) Recover(context.Context) error                 { return nil }
func (*Host) Prune(context.Context, time.Duration) error    { return nil }
func (*Host) Close() error                                  { return nil }
func (*Host) Start(context.Context, Boot) (*Machine, error) { return nil, errNotLinux }
func (*Host) Bake(context.Context, Recipe, Layers, func(Progress)) (Snapshot, error) {
	return Snapshot{}, errNotLinux
}

// A Machine never exists on this system.
type Machine struct{}

func (*Machine) Exec(context.Context, Command) (Result, error)           { return Result{}, errNotLinux }
func (*Machine) ReadFile(context.Context, string) (io.ReadCloser, error) { return nil, errNotLinux }
func (*Machine) WriteFile(context.Context, string, io.Reader) error      { return errNotLinux }
func (*Machine) Stop(context.Context) error                              { return errNotLinux }
func (*Machine) Keep(context.Context) (string, error)                    { return "", errNotLinux }
func (*Machine) Done() <-chan struct{}                                   { return nil }
