package runner

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// withChatWorkflow grants an assistant all of its skills, the tools of all of its MCP connections, and what its kit brings.
func (shared *SharedSetup) withChatWorkflow(ctx context.Context, snapshot versions.Snapshot, knowledge bool) (_ versions.Snapshot, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	offered, err := shared.OfferedTools(ctx)
	if err != nil {
		return snapshot, err
	}
	tools := slices.Sorted(maps.Keys(offered))
	var skills, mounts []string
	if knowledge {
		mounts = []string{content.KnowledgeMount}
	}
	files, err := fs.Glob(snapshot.FS(), policy.SkillsDir+"/*/"+workspace.SkillFile)
	if err != nil {
		return snapshot, err
	}
	for _, file := range files {
		if slug := path.Base(path.Dir(file)); workflow.ValidSlug(slug) {
			skills = append(skills, slug)
		}
	}
	spec := snapshot.Repo.Stage(git.Object{Kind: git.BlobKind, Data: content.ChatSpec(tools, skills, mounts)})
	snapshot.Tree, err = snapshot.Repo.Edit(snapshot.Tree, map[string]git.Hash{workflow.File(content.ChatWorkflow, workflow.SpecFile): spec})
	return snapshot, err
}
