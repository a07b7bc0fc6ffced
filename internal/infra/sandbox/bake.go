//go:build linux

package sandbox

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

const (
	// stepTimeout bounds the installing of CLIs, and the init script.
	stepTimeout = 30 * time.Minute
	// scriptPath is in memory, and so in no snapshot.
	scriptPath = "/dev/init-script"
)

// Bake makes a snapshot: the image, with the CLIs installed and the init script run. It stores nothing
// unless those succeed. progress may be nil; it is called by one goroutine at a time, and not after Bake returns.
func (h *Host) Bake(ctx context.Context, recipe Recipe, layers Layers, progress func(Progress)) (Snapshot, error) {
	if err := recipe.Check(); err != nil {
		return Snapshot{}, err
	}
	_, err := h.prepare(ctx, recipe.Limits)
	if err != nil {
		return Snapshot{}, err
	}
	var reporting sync.Mutex
	b := bake{host: h, recipe: recipe, report: func(p Progress) {
		reporting.Lock()
		defer reporting.Unlock()
		if progress != nil {
			progress(p)
		}
	}}
	spool, err := h.newSpool()
	if err != nil {
		return Snapshot{}, err
	}
	defer spool.file.Close()
	if err := b.readImage(ctx, spool); err != nil {
		return Snapshot{}, err
	}
	defer h.hold(b.snapshot.Layers)()
	if err := b.unpack(ctx); err != nil {
		return Snapshot{}, err
	}
	m, err := h.Start(ctx, Boot{Name: "bake " + rand.Text(), Snapshot: b.snapshot, Layers: layers, Limits: recipe.Limits})
	if err != nil {
		return Snapshot{}, err
	}
	if err = b.install(ctx, m); err == nil {
		err = m.halt()
	}
	if err == nil {
		err = b.save(ctx, m, layers)
	}
	if stopErr := m.Stop(ctx); err == nil {
		err = stopErr
	}
	if err != nil {
		return Snapshot{}, err
	}
	return b.snapshot, nil
}

type bake struct {
	host     *Host
	recipe   Recipe
	report   func(Progress)
	base     []spooled
	snapshot Snapshot
}

func (b *bake) readImage(ctx context.Context, into *spool) (err error) {
	var img image
	if b.recipe.Archive != nil {
		img, err = load(ctx, b.recipe.Archive, into, b.report)
	} else {
		reference, _ := b.recipe.reference()
		img, err = b.host.pull(ctx, reference, into, b.report)
	}
	if err != nil {
		return err
	}
	names, err := into.add(namesLayer())
	b.snapshot = Snapshot{Image: img.name, Env: img.config.Env, WorkDir: path.Join("/", cmp.Or(img.config.WorkingDir, "workspace"))}
	b.base = append(img.layers, names)
	for _, layer := range b.base {
		b.snapshot.Layers = append(b.snapshot.Layers, layer.hash)
		b.snapshot.Size += layer.content.Size()
	}
	return err
}

// namesLayer goes on top of the image and configures name resolution. It is
// a layer so that the init script can change it.
func namesLayer() io.Reader {
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	for _, file := range [][2]string{
		{"etc/hostname", hostname + "\n"},
		{"etc/hosts", "127.0.0.1 localhost " + hostname + "\n::1 localhost\n"},
		{"etc/resolv.conf", "nameserver " + nameServer + "\n"},
	} {
		_ = files.WriteHeader(&tar.Header{Name: file[0], Mode: 0o644, Size: int64(len(file[1]))})
		_, _ = io.WriteString(files, file[1])
	}
	_ = files.Close()
	return &layer
}

// eachBase reads the image's layers in turn, and reports how far it is.
func (b *bake) eachBase(ctx context.Context, stage string, use func(i int, content io.Reader) error) error {
	var done int64
	report := func(n int64) { b.report(Progress{Stage: stage, Done: done + n, Total: b.snapshot.Size}) }
	for i, layer := range b.base {
		report(0)
		if err := use(i, &meter{ctx: ctx, from: layer.open(), report: report}); err != nil {
			return err
		}
		done += layer.content.Size()
	}
	report(0)
	return nil
}

func (b *bake) unpack(ctx context.Context) error {
	return b.eachBase(ctx, "unpack", func(i int, content io.Reader) error {
		return b.host.cache(ctx, b.snapshot.Layers[:i+1], func(context.Context, string) (io.ReadCloser, error) { return io.NopCloser(content), nil })
	})
}

func (b *bake) install(ctx context.Context, m *Machine) error {
	folders := Command{Line: `mkdir -p "$WORK" /root && { [ -d /tmp ] || mkdir -m 1777 /tmp; }`, Dir: "/", Env: map[string]string{"WORK": b.snapshot.WorkDir}}
	if err := b.step(ctx, m, "unpack", "making the working folder", folders); err != nil {
		return err
	}
	if len(b.recipe.CLIs) > 0 {
		b.report(Progress{Stage: "clis"})
		if err := b.step(ctx, m, "clis", "installing the CLIs", Command{Line: installLine(b.recipe.CLIs), Env: b.recipe.Env}); err != nil {
			return err
		}
	}
	script := strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(b.recipe.InitScript, "\uFEFF"), "\r\n", "\n"))
	if script == "" {
		return nil
	}
	b.report(Progress{Stage: "init"})
	if err := m.WriteFile(ctx, scriptPath, strings.NewReader(script+"\n")); err != nil {
		return err
	}
	line := `exec "$0" -e ` + scriptPath
	if strings.HasPrefix(script, "#!") {
		line = "chmod +x " + scriptPath + " && exec " + scriptPath
	}
	return b.step(ctx, m, "init", "the init script", Command{Line: "export DEBIAN_FRONTEND=noninteractive; " + line, Env: b.recipe.Env})
}

func (b *bake) step(ctx context.Context, m *Machine, stage, what string, command Command) error {
	command.Secrets, command.Timeout = b.recipe.Secrets, stepTimeout
	result, err := m.stream(ctx, command, b.output(stage), b.output(stage))
	switch {
	case err != nil:
		return err
	case result.TimedOut:
		return invalid("%s took over %d minutes", what, int(stepTimeout.Minutes()))
	case result.ExitCode == 0:
		return nil
	case result.OutOfMemory:
		return invalid("%s ran out of memory; give the sandbox more than %d MiB", what, m.limits.MemoryMiB)
	case stage == "clis" && !m.limits.Outbound:
		return invalid("%s failed with exit code %d; the sandbox has no network, which a package manager mostly needs", what, result.ExitCode)
	}
	return invalid("%s failed with exit code %d; the log has its output", what, result.ExitCode)
}

// output reports a stream in pieces that cut no character.
func (b *bake) output(stage string) io.Writer {
	var held []byte
	return writerFunc(func(p []byte) {
		held = append(held, p...)
		whole := len(held)
		for at := max(whole-utf8.UTFMax+1, 0); at < whole; at++ {
			if !utf8.FullRune(held[at:]) {
				whole = at
			}
		}
		if whole > 0 {
			b.report(Progress{Stage: stage, Output: asText(string(held[:whole]))})
		}
		held = append(held[:0], held[whole:]...)
	})
}

func (b *bake) save(ctx context.Context, m *Machine, layers Layers) error {
	err := b.eachBase(ctx, "save", func(_ int, content io.Reader) error {
		_, err := layers.Put(ctx, content)
		return err
	})
	if err != nil {
		return fmt.Errorf("store the image: %w", err)
	}
	hash, size, err := store(ctx, m.path("upper"), layers, func(n int64) { b.report(Progress{Stage: "save", Done: b.snapshot.Size + n}) })
	if err != nil {
		return fmt.Errorf("store the baked layer: %w", err)
	}
	b.snapshot.Layers = append(b.snapshot.Layers, hash)
	b.snapshot.Size += size
	// Unpacking now makes the first start as quick as the rest, and proves that the layer reads back.
	defer b.host.hold(b.snapshot.Layers)()
	return b.host.cache(ctx, b.snapshot.Layers, layers.Open)
}
