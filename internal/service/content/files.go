package content

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/policy"
)

// Files lists the draft's or a version's, below a folder if one is given.
func (s *Service) Files(ctx context.Context, ref *EnvironmentRef, commit, folder string, at db.Cursor) (db.Page[versions.File], error) {
	files, err := Read(ctx, s, ref, func(env *EnvironmentTx) ([]versions.File, error) {
		snapshot, err := env.FindFiles(commit)
		if err != nil {
			return nil, err
		}
		return snapshot.Files(cmp.Or(strings.Trim(folder, "/"), "."))
	})
	return db.PageIn(at, files, func(f versions.File) string { return f.Path }), err
}

// ReadFile reads the draft's, or with a commit a version's.
func (s *Service) ReadFile(ctx context.Context, ref *EnvironmentRef, path, commit string) ([]byte, error) {
	if err := names.CheckPath(path); err != nil {
		return nil, err
	}
	return Read(ctx, s, ref, func(env *EnvironmentTx) ([]byte, error) {
		if commit == "" {
			return env.Draft.Read(path)
		}
		files, err := env.FindFiles(commit)
		if err != nil {
			return nil, err
		}
		return files.Read(path)
	})
}

// An Edit writes or deletes one file of the draft.
type Edit struct {
	Path    string  `json:"path"`
	Content *string `json:"content,omitempty" doc:"The new text."`
	Base64  []byte  `json:"base64,omitempty" doc:"The new bytes, in place of content."`
	Delete  bool    `json:"delete,omitempty"`
	wire.Condition
}

func (e Edit) bytes() []byte {
	if e.Content != nil {
		return []byte(*e.Content)
	}
	return e.Base64
}

// Edits are saved together, or not at all.
type Edits struct {
	Files []Edit `json:"files" minItems:"1" maxItems:"20000" nullable:"false"`
	Reviewed
}

// Saved tells what is in the draft now.
type Saved struct {
	Files    []versions.File `json:"files" nullable:"false" doc:"Those that were written."`
	Revision int64           `json:"revision"`
}

// SaveFiles edits the draft, outside the platform's own paths.
func (s *Service) SaveFiles(ctx context.Context, ref *EnvironmentRef, in Edits) (Saved, error) {
	seen := map[string]bool{}
	for _, edit := range in.Files {
		if err := edit.check(); err != nil {
			return Saved{}, err
		}
		if seen[edit.Path] {
			return Saved{}, problem.Invalid("path.invalid", "%s is given twice.", edit.Path)
		}
		seen[edit.Path] = true
	}
	// Deletions go first, so that a file can give way to a folder of its name.
	edits := slices.Concat(lists.Filter(in.Files, func(e Edit) bool { return e.Delete }), lists.Filter(in.Files, func(e Edit) bool { return !e.Delete }))
	return Write(ctx, s, ref, func(env *EnvironmentTx) (Saved, error) {
		saved := Saved{Files: []versions.File{}}
		err := in.Check(env)
		for i := 0; i < len(edits) && err == nil; i++ {
			if err = env.apply(edits[i]); !edits[i].Delete {
				saved.Files = append(saved.Files, versions.File{Path: edits[i].Path, Hash: git.BlobHash(edits[i].bytes())})
			}
		}
		saved.Revision = env.Draft.Revision
		return saved, err
	})
}

func (e Edit) check() error {
	if forms := len(lists.Filter([]bool{e.Content != nil, e.Base64 != nil, e.Delete}, func(given bool) bool { return given })); forms != 1 {
		return problem.Invalid("input.invalid", "Give %.200q exactly one of content, base64 and delete.", e.Path)
	}
	return CheckWritable(e.Path)
}

// CheckWritable refuses a path that the files routes cannot write.
func CheckWritable(path string) error {
	if err := names.CheckPath(path); err != nil || path[0] != '.' {
		return err
	}
	return problem.Invalid("path.reserved", "%s starts with a dot, so it is the platform's own. Connections, mounts and the model have routes of their own, and a secret belongs in a credential.", path)
}

// CheckFile refuses what no session could use.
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

func (env *EnvironmentTx) apply(edit Edit) error {
	if edit.Condition != (wire.Condition{}) {
		current, err := env.Draft.Hash(edit.Path)
		var tag string
		if !current.IsZero() {
			tag = current.String()
		}
		if err := cmp.Or(err, edit.Condition.Check(edit.Path, tag)); err != nil {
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
	if changed, err := env.Draft.Write(edit.Path, edit.bytes()); !changed || err != nil {
		return err
	}
	return env.Audit("file.save", edit.Path)
}
