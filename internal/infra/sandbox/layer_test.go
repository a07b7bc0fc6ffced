//go:build linux

package sandbox

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAnArchiveCannotWriteOutsideItsFolder(t *testing.T) {
	t.Parallel()
	n, outside := newNode(t, Options{}), t.TempDir()
	victim := filepath.Join(outside, "victim")
	must(t, os.WriteFile(victim, []byte("untouched"), 0o600))
	before, err := os.Stat(victim)
	must(t, err)
	up := strings.Repeat("../", 12)
	for name, c := range map[string]struct {
		entries []entry
		refused bool
	}{
		"dots":                {[]entry{file(up+victim, "x")}, true},
		"absolute link":       {[]entry{link(tar.TypeSymlink, "out", outside), file("out/victim", "x")}, false},
		"relative link":       {[]entry{link(tar.TypeSymlink, "out", up+outside), file("out/new/file", "x")}, false},
		"whiteout by link":    {[]entry{link(tar.TypeSymlink, "out", outside), file("out/.wh.victim", "")}, false},
		"whiteout of dots":    {[]entry{file(".wh...", "")}, true},
		"hard link":           {[]entry{link(tar.TypeLink, "hard", up+victim)}, true},
		"absolute hard link":  {[]entry{link(tar.TypeLink, "hard", victim)}, true},
		"too deep":            {[]entry{file(strings.Repeat("a/", 200)+"file", "")}, true},
		"absolute name":       {[]entry{file(victim, "x")}, false},
		"file over a link":    {[]entry{link(tar.TypeSymlink, "out", victim), file("out", "x")}, false},
		"folder over a link":  {[]entry{link(tar.TypeSymlink, "out", outside), link(tar.TypeDir, "out", ""), file("out/victim", "x")}, false},
		"hard link to a link": {[]entry{link(tar.TypeSymlink, "out", victim), link(tar.TypeLink, "hard", "out"), file("hard", "x")}, false},
		"device":              {[]entry{{Header: tar.Header{Typeflag: tar.TypeChar, Name: "null", Devmajor: 1, Devminor: 3}}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			// What is unpacked has no shell, so the bake fails either way.
			_, err := n.tryBake(Recipe{Archive: bytes.NewReader(tarOf(t, c.entries...))})
			if wantInvalid(t, err, ""); strings.Contains(err.Error(), "/bin/sh") == c.refused {
				t.Errorf("got %v", err)
			}
			content, _ := os.ReadFile(victim)
			after, _ := os.Stat(victim)
			if all, _ := os.ReadDir(outside); len(all) != 1 || string(content) != "untouched" || after.Mode() != before.Mode() || !after.ModTime().Equal(before.ModTime()) {
				t.Errorf("outside is now %v, with %q", all, content)
			}
		})
	}
	must(t, filepath.WalkDir(n.path(layersDir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeDevice != 0 {
			t.Errorf("%s is a device", path)
		}
		return err
	}))
}

func TestALayerHasBounds(t *testing.T) {
	t.Parallel()
	if rootless() {
		t.Skip("setting owners takes root")
	}
	small := bounds{bytes: 10, entries: 3, disk: 1 << 20}
	for _, entries := range [][]entry{
		{file("a", "123456"), file("b", "123456")},
		{file("a", ""), file("b", ""), file("c", ""), file("d", "")},
		{file("a/b/c/d", "")},
	} {
		wantInvalid(t, unpack(bytes.NewReader(tarOf(t, entries...)), t.TempDir()+"/layer", nil, firstID, small), "too large")
	}
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/file", make([]byte, 11), 0o600))
	wantInvalid(t, pack(new(bytes.Buffer), dir, 0, small), "too large")
}

func TestTheFirstLayerFormatStillOpens(t *testing.T) {
	t.Parallel()
	n := busyboxNode(t, "mkdir reset; touch gone stays reset/old")
	fixture, err := os.Open("testdata/layer-1.tar.gz")
	must(t, err)
	defer fixture.Close()
	hash, err := n.layers.Put(t.Context(), fixture)
	must(t, err)
	const line, want = "find . | sort | xargs; cat soft; stat -c '%u:%g %a %h' hard", ". ./hard ./reset ./reset/new ./soft ./stays\nkept\n7:8 4750 2"
	expect(t, n.start(Boot{Name: "kept", From: hash}), line, want)
	n.snapshot.Layers = append(n.snapshot.Layers, hash)
	expect(t, n.start(Boot{Name: "baked"}), line, want)
}

func TestAWhiteoutHidesWhatIsBelowAFolderOfItsOwnLayer(t *testing.T) {
	t.Parallel()
	n := busyboxNode(t, "mkdir first last; touch first/old last/old file")
	hash, err := n.layers.Put(t.Context(), bytes.NewReader(tarOf(t,
		file("workspace/.wh.first", ""), link(tar.TypeDir, "workspace/first", ""), file("workspace/first/new", ""),
		link(tar.TypeDir, "workspace/last", ""), file("workspace/last/new", ""), file("workspace/.wh.last", ""),
		file("workspace/file", ""), file("workspace/.wh.file", ""))))
	must(t, err)
	n.snapshot.Layers = append(n.snapshot.Layers, hash)
	expect(t, n.start(Boot{}), "find . -type f | sort | xargs", "./file ./first/new ./last/new")
}

func TestADamagedLayerIsNotUsed(t *testing.T) {
	t.Parallel()
	n, hash := busyboxNode(t, ""), strings.Repeat("0", 64)
	must(t, os.WriteFile(filepath.Join(string(n.layers), hash), tarOf(t, file("other", "")), 0o600))
	for hash, says := range map[string]string{hash: "damaged", "../" + hash[3:]: "not a layer's hash"} {
		snapshot := Snapshot{Layers: append(slices.Clone(n.snapshot.Layers), hash)}
		if _, err := n.Start(t.Context(), Boot{Snapshot: snapshot, Layers: n.layers}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v", err)
		}
	}
	expect(t, n.start(Boot{}), "echo the name is free", "the name is free")
}

func FuzzArchive(f *testing.F) {
	f.Add(tarOf(f, link(tar.TypeSymlink, "a", ".."), file("a/b", "c"), file(".wh..wh..opq", "")))
	f.Add(tarOf(f, file("manifest.json", `[{"Config":"c","Layers":["l"]}]`), file("c", "{}"), link(tar.TypeSymlink, "l", "c")))
	f.Add(tarOf(f, file("oci-layout", ""), file("index.json", `{"manifests":[{}]}`)))
	f.Fuzz(func(t *testing.T, archive []byte) {
		dir := t.TempDir()
		scrap, err := os.Create(dir + "/spool")
		must(t, err)
		defer scrap.Close()
		_, _ = load(t.Context(), bytes.NewReader(archive), &spool{file: scrap, room: 1 << 20}, func(Progress) {})
		_ = unpack(bytes.NewReader(archive), dir+"/layer", nil, os.Getuid(), bounds{1 << 20, 100, 1 << 20})
		if made, _ := os.ReadDir(dir); len(made) > 2 {
			t.Errorf("made %v", made)
		}
	})
}
