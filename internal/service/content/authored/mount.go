package authored

import (
	"io/fs"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// MountsFolder has a file for each remote mount.
const MountsFolder = ".archmax/mounts"

// A Mount serves a part of an s3 connection's bucket.
type Mount struct {
	Version    int    `json:"version,omitempty" yaml:"version,omitempty" doc:"1, which is the default."`
	Connection string `json:"connection" yaml:"connection" doc:"The slug of an s3 connection."`
	Prefix     string `json:"prefix,omitempty" yaml:"prefix,omitempty" doc:"The folder in the bucket."`
	ReadOnly   bool   `json:"readOnly,omitempty" yaml:"readOnly,omitempty"`
}

// MountFile gives the path of a mount's file.
func MountFile(slug string) string { return MountsFolder + "/" + slug + ".yml" }

// ParseMount reads a mount's file. The Mount is valid only if there are no diagnostics.
func ParseMount(slug, text string) (Mount, []diag.Diagnostic) {
	reader := yamldoc.Reader{File: MountFile(slug)}
	root := reader.Parse(text).Mapping("version", "connection", "prefix", "readOnly")
	readVersion(root)
	connection, prefix := root.Get("connection").Required(), root.Get("prefix")
	m := Mount{Version: 1, Connection: connection.Text(), Prefix: prefix.Str()}
	m.ReadOnly, _ = root.Get("readOnly").Bool()
	if m.Connection != "" && !workflow.ValidSlug(m.Connection) {
		connection.Invalidf("must be the slug of an s3 connection")
	}
	if folder := strings.Trim(m.Prefix, "/"); folder != "" && (!fs.ValidPath(folder) || folder == "." || !policy.Plain(folder)) {
		prefix.Invalidf("must be names joined by single slashes, without . or ..")
	}
	return m, reader.Diagnostics()
}
