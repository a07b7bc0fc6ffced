package content

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/policy"
)

// A MountLayout maps the name of each mount that workflows can be granted to whether it is writable. These mounts are
// the remote mounts, the Storage folders and the kit's knowledge.
type MountLayout map[string]bool

// MountLayout combines the remote mounts that files declare with the environment's present Storage folders and kit.
func (env *EnvironmentTx) MountLayout(files versions.Snapshot) (MountLayout, error) {
	hasKit, err := env.service.Kits.IsLinked(env)
	if err != nil {
		return nil, err
	}
	return env.MountLayoutWith(files, hasKit)
}

// MountLayoutWith is like [EnvironmentTx.MountLayout], but is told whether to assume a kit.
func (env *EnvironmentTx) MountLayoutWith(files versions.Snapshot, hasKit bool) (MountLayout, error) {
	mounts, err := MountsIn(files)
	if err != nil {
		return nil, err
	}
	folders, err := storage.Folders(env.Tx, env.ID)
	if err != nil {
		return nil, err
	}
	layout := MountLayout{}
	for _, mount := range mounts {
		layout[mount.Slug] = !mount.ReadOnly
	}
	for _, stored := range folders {
		layout[stored.Name] = true
	}
	if hasKit && !slices.ContainsFunc(slices.Collect(maps.Keys(layout)), IsKnowledge) {
		layout[KnowledgeMount] = false
	}
	return layout, nil
}

// KnowledgeMount is the mount in which a session finds its kit's documents.
const KnowledgeMount = policy.KnowledgeMount

// IsKnowledge reports whether a mount has the name of the knowledge mount, in any letter case.
func IsKnowledge(mount string) bool { return strings.EqualFold(mount, KnowledgeMount) }

var mountName = regexp.MustCompile(`^[A-Za-z0-9]([\w.-]*\w)?$`)

// CheckMountName checks the name of a Storage folder or a remote mount. Sessions see both as top-level folders, so they
// follow the same rules.
func CheckMountName(name string) error {
	taken := func(other string) bool { return strings.EqualFold(name, other) }
	switch {
	case len(name) > 64 || !mountName.MatchString(name):
		return problem.Invalid("name.invalid", "A folder's name has up to 64 letters, digits and . _ - and starts with a letter or a digit.")
	case policy.Reserved(name) || slices.ContainsFunc([]string{policy.Workflows, policy.SkillsDir, authored.PromptFile}, taken):
		return problem.Invalid("name.reserved", "Every session has its own %s. Choose another name.", name)
	}
	return nil
}
