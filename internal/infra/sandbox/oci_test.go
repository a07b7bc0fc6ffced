//go:build linux

package sandbox

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sys/unix"

	"github.com/archmax/archmax/internal/testenv"
)

// layered gives the reference of BusyBox with layers on it.
func layered(t *testing.T, layers ...[]byte) string {
	return testenv.PushImage(t, testenv.Image(t, v1.Config{}, append([][]byte{testenv.SandboxArchive(t)}, layers...)...))
}

func folder(name string, mode int64, owner int) entry {
	return entry{Header: tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: mode, Uid: owner}}
}

func TestALayerWithoutItsFoldersTakesThoseBelow(t *testing.T) {
	t.Parallel()
	bare := tarOf(t, file("lib/new", ""), link(tar.TypeLink, "lib/hard", "lib/new"), file("lib/.wh.gone", ""),
		file("tmp/new", ""), file("home/app/new", ""), file("var/run/new", ""), file("var/lock/new", ""),
		file(".wh.reset", ""), file("reset/new", ""), file("fresh/.wh.never", ""))
	n := newNode(t, Options{}).bake(Recipe{Image: layered(t, tarOf(t,
		file("usr/lib/old", ""), file("usr/lib/gone", ""), link(tar.TypeSymlink, "lib", "usr/lib"),
		folder("tmp", 0o1777, 0), folder("home/app", 0o700, 7), folder("reset", 0o700, 7), file("reset/old", ""),
		folder("run", 0o755, 0), link(tar.TypeSymlink, "var/run", "/run"), link(tar.TypeSymlink, "var/lock", "../lib/../lock"),
	), bare)})
	m := n.start(Boot{})
	expect(t, m, "cd /; readlink lib; find usr run reset fresh -type f 2>&1 | sort | xargs",
		"usr/lib\nreset/new run/new usr/lib/hard usr/lib/new usr/lib/old usr/lock/new")
	expect(t, m, "cd /; stat -c %a:%u tmp home/app reset | xargs", "1777:0 700:7 755:0")

	// The node has unpacked that layer already, on other ones.
	expect(t, n.bake(Recipe{Image: layered(t, bare)}).start(Boot{Name: "other"}), "cd /; find lib -type f | sort | xargs", "lib/hard lib/new")
	_, err := n.tryBake(Recipe{Image: layered(t, tarOf(t, link(tar.TypeSymlink, "lib", "lib")), bare)})
	wantInvalid(t, err, "too many levels of symbolic links")
}

func TestAnOpaqueRootHidesEveryLowerLayer(t *testing.T) {
	t.Parallel()
	old := tarOf(t, file("old", ""), file("app/old", ""), file("opt/old", ""), file("srv/old", ""))
	opaque := tarOf(t, file("app/new", ""), file(".wh..wh..opq", ""), file("opt/new", ""))
	m := newNode(t, Options{}).bake(Recipe{Image: layered(t, old, opaque, testenv.SandboxArchive(t))}).start(Boot{})
	expect(t, m, "find / -xdev -name old -o -name new -o -name srv | sort | xargs", "/app/new /opt/new")
}

func TestExtendedAttributesLastAndCannotSteerTheOverlay(t *testing.T) {
	t.Parallel()
	granting := func(set uint32) string {
		value, _ := binary.Append(nil, binary.LittleEndian, []uint32{0x02000001, set, 0, 0, 0})
		return string(value)
	}
	with := func(e entry, attributes map[string]string) entry {
		e.PAXRecords = map[string]string{}
		for name, value := range attributes {
			e.PAXRecords["SCHILY.xattr."+name] = value
		}
		return e
	}
	program, err := os.ReadFile(testenv.Program(t, "busybox", "apt-get install busybox-static"))
	must(t, err)
	echo := file("app/echo", string(program))
	echo.Mode = 0o755
	n := newNode(t, Options{}).bake(Recipe{InitScript: "touch /app/echo", Image: layered(t, tarOf(t, file("app/old", "")), tarOf(t,
		with(folder("app", 0o755, 0), map[string]string{"user.note": "folder", "user.overlay.opaque": "y", "trusted.overlay.opaque": "y"}),
		with(echo, map[string]string{"user.note": "file\x00", "security.capability": granting(1<<unix.CAP_NET_BIND_SERVICE | 1<<unix.CAP_NET_RAW)}),
	), tarOf(t, file("app/new", "")))})
	m := n.start(Boot{})
	// Linux would refuse to run a program that insists on raw packets.
	expect(t, m, "/app/echo /app/*; touch /app/echo", "/app/echo /app/new /app/old")
	hash, err := m.Keep(t.Context())
	must(t, err)

	stored, err := n.layers.Open(t.Context(), hash)
	must(t, err)
	defer stored.Close()
	plain, err := decompress(stored)
	must(t, err)
	entries := tar.NewReader(plain)
	for _, want := range []entry{
		with(folder("app/", 0, 0), map[string]string{"user.note": "folder"}),
		with(echo, map[string]string{"user.note": "file\x00", "security.capability": granting(1 << unix.CAP_NET_BIND_SERVICE)}),
	} {
		got, err := entries.Next()
		if must(t, err); got.Name != want.Name || !maps.Equal(got.PAXRecords, want.PAXRecords) {
			t.Errorf("%s has %q, want %s with %q", got.Name, got.PAXRecords, want.Name, want.PAXRecords)
		}
	}

	// On the host the capability is of the form that holds only for a machine's root.
	unpacked, _ := filepath.Glob(n.path(layersDir, "*", "app", "echo"))
	for _, path := range unpacked {
		if size, err := unix.Getxattr(path, "security.capability", nil); size != 24 {
			t.Errorf("%s has a capability of %d bytes: %v", path, size, err)
		}
		if _, err := unix.Getxattr(filepath.Dir(path), "trusted.overlay.opaque", nil); err == nil {
			t.Errorf("%s is in a folder that the image marked", path)
		}
	}
	if len(unpacked) != 2 {
		t.Errorf("found %v", unpacked)
	}
}

// layoutOf gives the tar of an OCI layout.
func layoutOf(t *testing.T, manifests ...mutate.IndexAddendum) []byte {
	var archive bytes.Buffer
	dir, w := t.TempDir(), tar.NewWriter(&archive)
	_, err := layout.Write(dir, mutate.AppendManifests(empty.Index, manifests...))
	must(t, errors.Join(err, w.AddFS(os.DirFS(dir)), w.Close()))
	return archive.Bytes()
}

func TestWhatIsNotAnImageOrALayerIsPassedOver(t *testing.T) {
	t.Parallel()
	note := static.NewLayer([]byte("{}"), "application/vnd.example.note+json")
	image, err := mutate.AppendLayers(testenv.Image(t, v1.Config{}, testenv.SandboxArchive(t)), note)
	must(t, err)
	chart := mutate.ConfigMediaType(empty.Image, "application/vnd.example.chart+json")
	n := newNode(t, Options{})
	for form, recipe := range map[string]Recipe{
		"reference": {Image: testenv.PushImage(t, image)},
		"layout": {Archive: bytes.NewReader(layoutOf(t,
			mutate.IndexAddendum{Add: note}, mutate.IndexAddendum{Add: chart}, mutate.IndexAddendum{Add: image}))},
	} {
		expect(t, n.bake(recipe).start(Boot{Name: form}), "echo runs", "runs")
	}
	_, err = n.tryBake(Recipe{Image: testenv.PushImage(t, chart)})
	wantInvalid(t, err, "not a container image")
	unknown, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{RootFS: v1.RootFS{Type: "disks"}})
	must(t, err)
	_, err = n.tryBake(Recipe{Image: testenv.PushImage(t, unknown)})
	wantInvalid(t, err, `"disks"`)
}

func TestALayoutIsHeldToItsDigests(t *testing.T) {
	t.Parallel()
	image := testenv.Image(t, v1.Config{Env: []string{"FROM=the-config"}}, testenv.SandboxArchive(t), tarOf(t, file("note", "the-layer")))
	n, archive := newNode(t, Options{}), layoutOf(t, mutate.IndexAddendum{Add: image})
	for _, part := range [][]byte{[]byte("the-config"), []byte("the-layer")} {
		_, err := n.tryBake(Recipe{Archive: bytes.NewReader(bytes.Replace(archive, part, bytes.ToUpper(part), 1))})
		wantInvalid(t, err, "does not match its digest")
	}
}

func TestZstdMayBeginWithASkippableFrame(t *testing.T) {
	t.Parallel()
	frames := slices.Concat([]byte("\x50\x2a\x4d\x18\x04\x00\x00\x00size"), zstd.EncodeTo(nil, testenv.SandboxArchive(t)))
	expect(t, newNode(t, Options{}).bake(Recipe{Archive: bytes.NewReader(frames)}).start(Boot{}), "echo runs", "runs")
}

// The mask is the whole process's, so this test runs alone.
func TestTheServersUmaskDoesNotReachAMachine(t *testing.T) {
	defer unix.Umask(unix.Umask(0o077))
	expect(t, busyboxNode(t, "touch baked").start(Boot{}), "umask; stat -c %a . baked", "0022\n755\n644")
}
