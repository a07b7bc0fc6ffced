package archmax

import (
	"io/fs"

	"github.com/archmax/archmax/internal/release"
	"github.com/archmax/archmax/internal/workspace"
)

// As JSON, these are what `archmax verify --json` and `archmax diff --json` print.
type (
	// A Proof says whether a workflow's invariants hold, with a shortest path that breaks each that does not.
	Proof = release.Proof
	// A PermissionDiff lists what a version widens, narrows or otherwise changes.
	PermissionDiff = release.PermissionDiff
)

// Verify proves a workflow's invariants for every path, given the mounts and
// tools in c. It calls no model. A broken rule, or a workflow that does not
// load, is in the proof and not the error.
func Verify(c Config) (Proof, error) {
	slug, err := c.slug()
	if err != nil {
		return Proof{}, err
	}
	host, err := c.forRelease()
	if err != nil {
		return Proof{}, err
	}
	return release.Verify(c.authored(), slug, nil, host)
}

// Diff compares an older version's files with all workflows of the workspace in
// c, whose mounts and tools it takes for both.
func Diff(old fs.FS, c Config) (PermissionDiff, error) {
	host, err := c.forRelease()
	if err != nil {
		return PermissionDiff{}, err
	}
	return release.Compare(old, c.authored(), host)
}

func (c Config) forRelease() (release.Host, error) {
	tree, err := workspace.Open(c.mounts(), c.SkillSources)
	if err != nil {
		return release.Host{}, err
	}
	return release.Host{Mounts: tree.Mounts(), Tools: c.Tools, MaxDepth: c.MaxDepth}, nil
}
