package workspace_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/workspace"
)

// BenchmarkWriteFile sets the tool beside the durable write that it ends in.
func BenchmarkWriteFile(b *testing.B) {
	f := newFixture(b, nil)
	b.Run("folder", func(b *testing.B) {
		disk := folder.Dir(f.dir)
		for b.Loop() {
			_, err := disk.WriteFile("scratchpad/note.txt", strings.NewReader("calm"), true)
			must(b, err)
		}
	})
	b.Run("tool", func(b *testing.B) {
		for b.Loop() {
			f.run(`write_file {"file_path":"scratchpad/note.txt","content":"calm"}`)
		}
	})
}

// BenchmarkLargeFile sets the tools that scan a file beside a bare read of it.
func BenchmarkLargeFile(b *testing.B) {
	f := newFixture(b, files{"log": strings.Repeat("2031-05-04 06:12 berth 7 cleared for the morning ferry\n", 1<<20)})
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			file, err := os.Open(filepath.Join(f.dir, "log"))
			must(b, err)
			_, err = io.Copy(io.Discard, file)
			must(b, err)
			must(b, file.Close())
		}
	})
	for _, line := range []string{`read_file {"file_path":"log","offset":1000000}`, `grep {"pattern":"storm"}`} {
		b.Run(strings.Fields(line)[0], func(b *testing.B) {
			for b.Loop() {
				f.run(line)
			}
		})
	}
}

func BenchmarkOpenWithoutSkills(b *testing.B) {
	mounts := workspace.DefaultMounts(os.DirFS(b.TempDir()))
	for b.Loop() {
		open(b, mounts...)
	}
}
