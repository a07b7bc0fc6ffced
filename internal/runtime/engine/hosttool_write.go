package engine

import (
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/archmax/archmax/internal/spec/policy"
)

// WriteNamed stores a file at a path that the call names. The tool must have declared that argument's access as a write.
func WriteNamed(call ToolCall, name string, content io.Reader) (int64, error) {
	files, _ := call.Files.(namedFiles)
	if canonical, err := policy.Canonical(name); err == nil && slices.Contains(files.paths, canonical) {
		return files.tree.Write(canonical, content)
	}
	return 0, &fs.PathError{Op: "write", Path: name, Err: fs.ErrPermission}
}

// SaveDownload stores a file that a tool has received in the session's scratchpad, and returns its path.
func SaveDownload(call ToolCall, name string, content io.Reader) (string, error) {
	target := policy.Scratchpad + "/downloads/" + path.Base(name)
	_, err := call.Files.(namedFiles).tree.Write(target, content)
	return target, err
}
