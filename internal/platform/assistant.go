package platform

import (
	"context"
	"io/fs"
	"path"
	"testing/fstest"
	"time"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// chatWorkflow is an assistant's only workflow, and its only state.
const chatWorkflow = "chat"

func chatSpec(tools, skills, mounts []string) []byte {
	return authored.YAML(map[string]any{
		"title": "Chat",
		"states": map[string]any{chatWorkflow: map[string]any{
			"triggers":     map[string]any{workflow.ManualTrigger: nil, triggers.Chat: nil},
			"instructions": "Help the person with what they ask.",
			"tools":        map[string]any{"allow": append([]string{}, tools...)},
			"skills":       map[string]any{"allow": append([]string{}, skills...)},
			"mounts":       map[string]any{"allow": append([]string{}, mounts...)},
		}},
	})
}

func chatFiles() fs.FS {
	return fstest.MapFS{workflow.File(chatWorkflow, workflow.SpecFile): {Data: chatSpec(nil, nil, nil)}}
}

// bareChat is the workflow without its grants, which is enough to know its triggers.
func bareChat() *workflow.Workflow {
	w, _ := workflow.Parse(chatWorkflow, string(chatSpec(nil, nil, nil)), "")
	return w
}

// withChatWorkflow grants an assistant all of its skills, the tools of all of its MCP connections, and what its kit brings.
func (st *stage) withChatWorkflow(content versions.Snapshot, knowledge bool) (_ versions.Snapshot, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	tools, err := st.tools.ToolNames(ctx)
	if err != nil {
		return content, err
	}
	for _, tool := range st.config.Tools {
		tools = append(tools, tool.Name)
	}
	var skills, mounts []string
	if knowledge {
		mounts = []string{knowledgeMount}
	}
	files, err := fs.Glob(content.FS(), policy.SkillsDir+"/*/"+workspace.SkillFile)
	for _, file := range files {
		if slug := path.Base(path.Dir(file)); workflow.ValidSlug(slug) {
			skills = append(skills, slug)
		}
	}
	if err == nil {
		spec := content.Repo.Stage(git.Object{Kind: git.BlobKind, Data: chatSpec(tools, skills, mounts)})
		content.Tree, err = content.Repo.Edit(content.Tree, map[string]git.Hash{workflow.File(chatWorkflow, workflow.SpecFile): spec})
	}
	return content, err
}
