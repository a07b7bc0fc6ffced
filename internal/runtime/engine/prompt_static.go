package engine

import (
	"crypto/sha256"
	_ "embed" // for the platform prompt
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

//go:embed platform_prompt.md
var platformPrompt string

const (
	agentPromptFile    = "AGENTS.md"
	platformPromptFile = ".platform/system/GRAPH_STATE.md"
)

const todosGuidance = "# To-do list\n\nFor work of many steps, keep a list with `write_todos`, and mark each item as you finish it. Skip it for simple tasks."

// A staticPrompt is the system text that never changes, so providers can cache it.
type staticPrompt struct{ text, cacheKey string }

// cacheKey is the same for all requests that begin with a system text, so that a provider sends them to the same cache.
func (x *Executor) cacheKey(system string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(x.Workflow.Slug+"\x00"+system)))
}

func (r *run) staticPrompt() staticPrompt {
	if r.parent != nil {
		return r.childPrompt()
	}
	return r.rootPrompt()
}

// readStaticPrompts reads the files now, and builds each prompt on first use, since few workflows need both.
func (x *Executor) readStaticPrompts() (root, child func() staticPrompt, err error) {
	config, w := x.engine.config, x.Workflow
	agent, err := textfile.ReadOptional(config.Authored, agentPromptFile)
	if err != nil {
		return nil, nil, err
	}
	platform, err := textfile.ReadOptional(config.Authored, platformPromptFile)
	if err != nil {
		return nil, nil, err
	}
	if blank(platform) {
		platform = platformPrompt
	}
	var title, todos string
	if !blank(w.Title) {
		title = "# " + w.Title
	} else if !blank(w.Instructions) {
		title = "# The workflow"
	}
	if x.policy.Grants(workflow.ToolWriteTodos) {
		todos = todosGuidance
	}
	zones := x.zones()
	build := func(topLevel bool) func() staticPrompt {
		return sync.OnceValue(func() staticPrompt {
			text := paragraphs(agent, config.SystemPrompt, forLevel(platform, topLevel), zones, title, w.Instructions, w.Prose, todos)
			return staticPrompt{text, x.cacheKey(text)}
		})
	}
	return build(true), build(false), nil
}

// forLevel drops the top-level-only markers, and for a child what lies between them.
func forLevel(text string, topLevel bool) string {
	var kept strings.Builder
	inside := false
	for line := range strings.Lines(text) {
		switch marker := strings.TrimSpace(line); {
		case marker == "<!-- top-level-only -->":
			inside = true
		case marker == "<!-- /top-level-only -->":
			inside = false
		case topLevel || !inside:
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// unlistedMounts hold what the prompt already has, or names where it is of use.
var unlistedMounts = []string{agentPromptFile, ".platform", policy.SkillsDir}

func (x *Executor) zones() string {
	lines := []string{
		"# Files\n",
		fmt.Sprintf("- `%s/` is yours to keep notes in for the whole session. Use any path that your task gives exactly as it is written.", policy.Scratchpad),
		fmt.Sprintf("- Files that were handed to you are in `%s/`.", policy.Attachments),
	}
	for _, mount := range x.engine.config.Workspace.Mounts() {
		if !mount.Governed && !slices.Contains(unlistedMounts, mount.Name) {
			lines = append(lines, mountLine(mount))
		}
	}
	return strings.Join(lines, "\n")
}

func mountLine(mount policy.Mount) string {
	name, access := mount.Name+"/", "read-only"
	if mount.File {
		name = mount.Name
	}
	if mount.Writable {
		access = "writable"
	}
	if mount.BrowseOnly {
		access += " and browse-only: searches skip it unless their path is inside it"
	}
	return fmt.Sprintf("- `%s` is %s.", name, access)
}

// paragraphs joins the parts that are not blank.
func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if !blank(part) {
			kept = append(kept, strings.TrimSpace(part))
		}
	}
	return strings.Join(kept, "\n\n")
}
