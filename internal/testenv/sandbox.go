package testenv

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// SandboxDir gives a folder for a sandbox host. It is closed to others, as a data folder is; any such folder will do.
func SandboxDir(t testing.TB) string {
	t.Helper()
	Program(t, "runc", "apt-get install runc")
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o700))
	return dir
}

// SandboxArchive gives the tar of a root file system with BusyBox, and the users root and nobody.
// It skips the test where no machine could run it.
func SandboxArchive(t testing.TB) []byte {
	t.Helper()
	const install = "apt-get install busybox-static"
	Program(t, "runc", "apt-get install runc")
	needSubordinateIDs(t)
	busybox := Program(t, "busybox", install)
	program, err := os.ReadFile(busybox)
	must(t, err)
	parsed, err := elf.NewFile(bytes.NewReader(program))
	if err != nil || slices.ContainsFunc(parsed.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Skip("busybox is not static; install it with: " + install)
	}
	applets, err := exec.Command(busybox, "--list").Output()
	must(t, err)

	var archive bytes.Buffer
	files := tar.NewWriter(&archive)
	add := func(header tar.Header, content string) {
		header.Size = int64(len(content))
		must(t, files.WriteHeader(&header))
		_, err := io.WriteString(files, content)
		must(t, err)
	}
	add(tar.Header{Name: "bin/busybox", Mode: 0o755}, string(program))
	add(tar.Header{Name: "etc/passwd", Mode: 0o644}, "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n")
	add(tar.Header{Name: "etc/group", Mode: 0o644}, "root:x:0:\nnogroup:x:65534:\n")
	for applet := range strings.FieldsSeq(string(applets)) {
		if applet != "busybox" {
			add(tar.Header{Name: "bin/" + applet, Typeflag: tar.TypeSymlink, Linkname: "busybox"}, "")
		}
	}
	must(t, files.Close())
	return archive.Bytes()
}

func needSubordinateIDs(t testing.TB) {
	t.Helper()
	if os.Geteuid() == 0 {
		return
	}
	Program(t, "newuidmap", "apt-get install uidmap")
	me, err := user.Current()
	must(t, err)
	ranges, _ := os.ReadFile("/etc/subuid") // without the file there are none
	if lines := "\n" + string(ranges); !strings.Contains(lines, "\n"+me.Username+":") && !strings.Contains(lines, "\n"+me.Uid+":") {
		t.Skip("this user has no subordinate ids; give some with: usermod --add-subuids 200000-265535 --add-subgids 200000-265535 " + me.Username)
	}
}

// SandboxImage gives the reference of SandboxArchive's root, in a registry on loopback that lasts as long as the test.
func SandboxImage(t testing.TB) string {
	t.Helper()
	return PushImage(t, Image(t, v1.Config{}, SandboxArchive(t)))
}

// Image makes an image for this host from plain tars, lowest first.
func Image(t testing.TB, config v1.Config, layers ...[]byte) v1.Image {
	t.Helper()
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: config})
	must(t, err)
	for _, layer := range layers {
		image, err = mutate.AppendLayers(image, static.NewLayer(layer, types.DockerUncompressedLayer))
		must(t, err)
	}
	return image
}

// PushImage gives an image's reference in a new registry on loopback.
func PushImage(t testing.TB, image v1.Image) string {
	t.Helper()
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	reference, err := name.ParseReference(server.Listener.Addr().String() + "/tests/root:1")
	must(t, err)
	must(t, remote.Write(reference, image))
	return reference.String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
