//go:build linux

package sandbox

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/archmax/archmax/internal/testenv"
)

func gzipped(t testing.TB, data []byte) io.Reader {
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
	_, err := w.Write(data)
	must(t, errors.Join(err, w.Close()))
	return &zipped
}

func TestEveryFormOfAnImageGivesTheSameMachine(t *testing.T) {
	t.Parallel()
	twice := tarOf(t, file("app/twice", ""))
	image := testenv.Image(t, v1.Config{Env: []string{"FROM=image"}, WorkingDir: "/app"}, testenv.SandboxArchive(t), twice,
		tarOf(t, file("app/gone", ""), file("app/reset/old", "")), twice,
		tarOf(t, file("app/.wh.gone", ""), file("app/reset/.wh..wh..opq", ""), file("app/reset/new", "")))
	var saved bytes.Buffer
	must(t, tarball.Write(name.MustParseReference("tools:1"), image, &saved))
	laidOut := layoutOf(t, mutate.IndexAddendum{Add: mutate.AppendManifests(empty.Index,
		mutate.IndexAddendum{Add: empty.Image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: "other"}}},
		mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})})

	n := newNode(t, Options{})
	for form, recipe := range map[string]Recipe{
		"reference":     {Image: " " + testenv.PushImage(t, image) + "\n"},
		"saved":         {Archive: bytes.NewReader(saved.Bytes())},
		"saved gzipped": {Archive: gzipped(t, saved.Bytes())},
		"OCI layout":    {Archive: bytes.NewReader(laidOut)},
	} {
		expect(t, n.bake(recipe).start(Boot{Name: form}), "echo $FROM $PWD $(find . -type f | sort)", "image /app ./reset/new ./twice")
	}
	expect(t, n.bake(Recipe{Archive: gzipped(t, testenv.SandboxArchive(t))}).start(Boot{}), "pwd", "/workspace")
}

type noRegistry struct{}

func (noRegistry) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("the address rule refuses it")
}

func TestAFailedBakeSaysWhyAndStoresNothing(t *testing.T) {
	t.Parallel()
	n, root := newNode(t, Options{}), testenv.SandboxArchive(t)
	foreign, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "other"})
	must(t, err)
	for _, c := range []struct {
		recipe    Recipe
		log, says string
	}{
		{Recipe{InitScript: "\uFEFFecho één\r\n(exit 7)\r\necho never\r\n"}, "één\n", "init script failed with exit code 7"},
		{Recipe{InitScript: "#!/bin/awk -f\nBEGIN { print \"awk\"; exit 2 }"}, "awk\n", "exit code 2"},
		{Recipe{CLIs: []string{"jq"}}, "The image has none of apt-get, apk and dnf. Install the CLIs in the init script.\n", "installing the CLIs failed"},
		{Recipe{Image: testenv.SandboxImage(t) + "0"}, "", "does not exist"},
		{Recipe{Image: testenv.PushImage(t, foreign)}, "", "is for linux/other"},
		{Recipe{Archive: bytes.NewReader(tarOf(t, file("manifest.json", "{}")))}, "", "has no /bin/sh"},
		{Recipe{Archive: bytes.NewReader(tarOf(t, file("manifest.json", `[{"Config": "/etc/passwd"}]`)))}, "", `lacks "/etc/passwd"`},
		{Recipe{Archive: strings.NewReader("PK\x03\x04 a zip")}, "", "not a whole tar"},
		{Recipe{Archive: strings.NewReader("")}, "", "not a whole tar"},
		{Recipe{Archive: bytes.NewReader(root[:len(root)/2])}, "", "not a whole tar"},
		{Recipe{Archive: io.LimitReader(gzipped(t, root), 9000)}, "", "not a whole tar"},
	} {
		log, err := n.tryBake(c.recipe)
		if wantInvalid(t, err, c.says); log != c.log {
			t.Errorf("%v: the log is %q, want %q", err, log, c.log)
		}
	}
	n.options.Transport = noRegistry{}
	_, err = n.tryBake(Recipe{Image: testenv.SandboxImage(t)})
	wantInvalid(t, err, "the address rule refuses it")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = n.Bake(ctx, Recipe{Archive: bytes.NewReader(root), InitScript: "echo begun; sleep 99"}, n.layers, func(p Progress) {
		if p.Output != "" {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled bake gave %v", err)
	}
	for _, dir := range []string{string(n.layers), n.path(machinesDir), n.path(stateDir), n.path(scratchDir)} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%s holds %v", dir, left)
		}
	}
}

func TestCLIsAreNamedAsThePackageManagerKnowsThem(t *testing.T) {
	t.Parallel()
	apk := file("sbin/apk", "#!/bin/sh\necho \"$@\"\n")
	apk.Mode = 0o755
	image := testenv.PushImage(t, testenv.Image(t, v1.Config{}, testenv.SandboxArchive(t), tarOf(t, apk)))
	log, err := newNode(t, Options{}).tryBake(Recipe{Image: image, CLIs: []string{"GH", " g++ "}})
	if err != nil || log != "add --no-cache github-cli g++\n" {
		t.Errorf("got %q, %v", log, err)
	}
}

func TestCheckNamesWhatIsWrong(t *testing.T) {
	for says, recipe := range map[string]Recipe{
		"only one":               {Image: "debian", Runtime: "node24"},
		"node24, node22":         {Runtime: "node"},
		"without a scheme":       {Image: "https://example.com/tools"},
		`"jq; reboot" is not`:    {CLIs: []string{"jq; reboot"}},
		`"--force-yes" is not`:   {CLIs: []string{"--force-yes"}},
		"save it as UTF-8":       {InitScript: "\xff\xfee\x00"},
		"over 256 KiB":           {InitScript: strings.Repeat("#", maxScript+1)},
		`"A=B" is not`:           {Env: map[string]string{"A=B": ""}},
		"memory is 4 MiB":        {Limits: Limits{MemoryMiB: 4}},
		"CPUs is -1":             {Limits: Limits{CPUs: -1}},
		"the process limit is 2": {Limits: Limits{Processes: 2}},
	} {
		wantInvalid(t, recipe.Check(), says)
	}
	for _, preset := range Presets() {
		must(t, Recipe{Runtime: strings.ToUpper(preset.Name)}.Check())
	}
}
