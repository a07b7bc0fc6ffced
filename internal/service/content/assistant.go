package content

import (
	"io/fs"
	"testing/fstest"

	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// ChatWorkflow names the built-in workflow of an assistant, and also that workflow's only state.
const ChatWorkflow = "chat"

// ChatSpec returns the YAML of an assistant's workflow, which grants the given tools, skills and mounts.
func ChatSpec(tools, skills, mounts []string) []byte {
	return authored.YAML(map[string]any{
		"title": "Chat",
		"states": map[string]any{ChatWorkflow: map[string]any{
			"triggers":     map[string]any{workflow.ManualTrigger: nil, triggers.Chat: nil},
			"instructions": "Help the person with what they ask.",
			"tools":        map[string]any{"allow": append([]string{}, tools...)},
			"skills":       map[string]any{"allow": append([]string{}, skills...)},
			"mounts":       map[string]any{"allow": append([]string{}, mounts...)},
		}},
	})
}

// ChatFiles returns a file system that holds only an assistant's workflow, without any grants.
func ChatFiles() fs.FS {
	return fstest.MapFS{workflow.File(ChatWorkflow, workflow.SpecFile): {Data: ChatSpec(nil, nil, nil)}}
}

// BareChat returns an assistant's workflow without any grants, which is enough to know its triggers.
func BareChat() *workflow.Workflow {
	w, _ := workflow.Parse(ChatWorkflow, string(ChatSpec(nil, nil, nil)), "")
	return w
}
