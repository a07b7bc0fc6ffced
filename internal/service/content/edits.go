package content

import (
	"context"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/policy"
)

// Edits is a request to change several files of the draft.
type Edits struct {
	Files []Edit `json:"files" minItems:"1" maxItems:"20000" nullable:"false"`
	Reviewed
}

// An Edit writes or deletes one file of the draft.
type Edit struct {
	Path    string  `json:"path"`
	Content *string `json:"content,omitempty" doc:"The new text."`
	Base64  []byte  `json:"base64,omitempty" doc:"The new bytes, in place of content."`
	Delete  bool    `json:"delete,omitempty"`
	wire.Condition
}

// Saved is the answer to [Edits].
type Saved struct {
	Files    []versions.File `json:"files" nullable:"false" doc:"Those that were written."`
	Revision int64           `json:"revision"`
}

// SaveFiles applies all of the edits to the draft, or none. It refuses the paths that the server manages.
func (s *Service) SaveFiles(ctx context.Context, ref *EnvironmentRef, edits Edits) (Saved, error) {
	var deletions, writes []Edit
	seen := map[string]bool{}
	for _, edit := range edits.Files {
		if err := edit.check(); err != nil {
			return Saved{}, err
		}
		if seen[edit.Path] {
			return Saved{}, problem.Invalid("path.invalid", "%s is given twice.", edit.Path)
		}
		seen[edit.Path] = true
		if edit.Delete {
			deletions = append(deletions, edit)
		} else {
			writes = append(writes, edit)
		}
	}
	return Write(ctx, s, ref, func(env *EnvironmentTx) (Saved, error) {
		if err := edits.Check(env); err != nil {
			return Saved{}, err
		}
		// Deletions go first, so that a folder can replace a file with the same name.
		for _, edit := range slices.Concat(deletions, writes) {
			if err := env.apply(edit); err != nil {
				return Saved{}, err
			}
		}
		files := make([]versions.File, len(writes))
		for i, edit := range writes {
			files[i] = versions.File{Path: edit.Path, Hash: git.BlobHash(edit.bytes())}
		}
		return Saved{Files: files, Revision: env.Draft.Revision}, nil
	})
}

func (e Edit) check() error {
	given := lists.Filter([]bool{e.Content != nil, e.Base64 != nil, e.Delete}, func(isSet bool) bool { return isSet })
	if len(given) != 1 {
		return problem.Invalid("input.invalid", "Give %.200q exactly one of content, base64 and delete.", e.Path)
	}
	return CheckWritable(e.Path)
}

func (e Edit) bytes() []byte {
	if e.Content != nil {
		return []byte(*e.Content)
	}
	return e.Base64
}

// apply makes one edit to the draft, and records it in the audit log if it changed anything.
func (env *EnvironmentTx) apply(edit Edit) error {
	if edit.Condition != (wire.Condition{}) {
		current, err := env.Draft.Hash(edit.Path)
		if err != nil {
			return err
		}
		var tag string
		if !current.IsZero() {
			tag = current.String()
		}
		if err := edit.Check(edit.Path, tag); err != nil {
			return err
		}
	}
	if edit.Delete {
		if err := env.Draft.Delete(edit.Path); err != nil {
			return err
		}
		return env.Audit("file.delete", edit.Path)
	}
	if err := env.CheckFile(edit.Path, int64(len(edit.bytes()))); err != nil {
		return err
	}
	changed, err := env.Draft.Write(edit.Path, edit.bytes())
	if err != nil || !changed {
		return err
	}
	return env.Audit("file.save", edit.Path)
}

// CheckWritable refuses a path that is malformed or starts with a dot. The server manages the files at such paths.
func CheckWritable(path string) error {
	if err := names.CheckPath(path); err != nil {
		return err
	}
	if path[0] != '.' {
		return nil
	}
	if IsRepositoryFile(path) {
		return problem.Invalid("path.reserved", "%s belongs to the git repository, so only a git push changes it.", path)
	}
	return problem.Invalid("path.reserved", "%s starts with a dot, so it is the platform's own. Connections, mounts and the model have routes of their own, and a secret belongs in a credential.", path)
}

// CheckFile refuses a file that sessions could not use, such as a prompt that is too large or is named agents.md.
func (agent *AgentTx) CheckFile(path string, size int64) error {
	top, _, _ := strings.Cut(path, "/")
	for _, known := range []string{authored.PromptFile, policy.Workflows, policy.SkillsDir} {
		if top != known && strings.EqualFold(top, known) {
			return problem.Invalid("path.invalid", "%s would not be read. Name it %s, in that letter case.", top, known)
		}
	}
	if path == authored.PromptFile && size > textfile.MaxBytes {
		return problem.TooLarge("The prompt is larger than the limit of 2 MiB. Move the details into skills.")
	}
	if policy.Within(path, policy.Workflows+"/"+sessions.DesignWorkflow) {
		return problem.Invalid("path.reserved", "%s is the design agent's slug. Give the workflow another.", sessions.DesignWorkflow)
	}
	if agent.Agent.Kind == agents.KindAssistant && policy.Within(path, policy.Workflows) {
		return problem.Invalid("path.reserved", "%s cannot be saved: an assistant has no workflows. Create an agent for them.", path)
	}
	return nil
}
