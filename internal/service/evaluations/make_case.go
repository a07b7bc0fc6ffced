package evaluations

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/analysis/cases"
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/rehearsal"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	maxCaseFirings = 200
	// maxCaseBytes is for all of a case's files together, since they are held in memory.
	maxCaseBytes = 64 << 20
)

// A NewCase asks for a case that repeats a session.
type NewCase struct {
	ID string `json:"id,omitempty" doc:"A slug, which names the case's file. By default it comes from the session's title or id."`
}

// A MadeCase is a case that has just been written into the draft.
type MadeCase struct {
	ID       string   `json:"id"`
	Workflow string   `json:"workflow"`
	Path     string   `json:"path"`
	Fixtures []string `json:"fixtures" nullable:"false" doc:"The paths of the files that the session was handed."`
}

// A caseDraft is a case while it is being made.
type caseDraft struct {
	MadeCase
	cases.Composer
	row    sessions.Row
	mounts []string
	files  []content.Edit
	bytes  int
}

// MakeCase writes a case into the draft that gives the workflow a session's firings, answers its outside calls as they were answered, and asserts what it did.
func (s *Service) MakeCase(ctx context.Context, ref *content.EnvironmentRef, name string, in NewCase) (MadeCase, error) {
	d, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (*caseDraft, error) { return planCase(env, name, in.ID) })
	if err != nil {
		return MadeCase{}, err
	}
	if err := s.addFirings(ctx, d); err != nil {
		return MadeCase{}, err
	}
	record := &rehearsal.Record{Mounts: d.mounts, Whole: s.Runner.WholeResults(ctx, d.row), Reads: true}
	if err := s.Runner.ReadEvents(ctx, d.row, d.row.Settled, record.Note); err != nil {
		return MadeCase{}, err
	}
	var outside []string
	for _, call := range record.Answered() {
		if workflow.Starts(call.Tool) {
			continue // A case answers these by itself.
		}
		if d.Answer(call.Tool, call.Args, call.Result, call.Failed); !slices.Contains(workflow.DefaultTools, call.Tool) {
			outside = append(outside, call.Tool)
		}
	}
	text, err := d.YAML(titleOf(d.row), "Made from the session "+d.row.Name+". It asserts what happened, so change that to what should have.", d.row.CreatedAt.Time, lists.SortedSet(outside))
	if err != nil {
		return MadeCase{}, err
	}
	if len(text) > textfile.MaxBytes {
		return MadeCase{}, problem.TooLarge("The session's messages and results would make a case of more than 2 MiB. Choose a shorter session.")
	}
	d.addFile(d.Path, text)
	_, err = s.Content.SaveFiles(ctx, ref, content.Edits{Files: d.files})
	return d.MadeCase, err
}

func titleOf(row sessions.Row) string {
	title, _ := sessions.SettledSummary(row).Variables[workflow.TitleVariable].Value.(string)
	return cmp.Or(title, row.Name)
}

func planCase(env *content.EnvironmentTx, name, id string) (d *caseDraft, err error) {
	d = &caseDraft{}
	if d.row, err = env.FindSession(name); err != nil {
		return nil, err
	}
	if d.row.Settled == 0 || d.row.Settled > maxCaseFirings {
		return nil, problem.Conflict("session.refused", "A case is made from a session that has finished from 1 to %d firings, and this one has finished %d.", maxCaseFirings, d.row.Settled)
	}
	if _, err := env.WorkflowAt(git.Hash{}, d.row.Workflow); problem.Missing(err) {
		return nil, problem.Conflict("workflow.not_found", "The draft has no workflow %s to put the case into.", d.row.Workflow)
	}
	fileOf := func(id string) string { return workflow.File(d.row.Workflow, "tests/"+id+".test.yaml") }
	taken := func(id string) (bool, error) {
		hash, err := env.Draft.Hash(fileOf(id))
		return !hash.IsZero(), err
	}
	if id == "" {
		id, err = names.FreeSlug(titleOf(d.row), "session", taken)
	} else if isTaken, _ := taken(id); isTaken {
		err = problem.Conflict("case.taken", "The draft has a case %s already. Choose another id.", id)
	}
	if err = cmp.Or(err, names.CheckSlug("case", id)); err != nil {
		return nil, err
	}
	d.MadeCase = MadeCase{ID: id, Workflow: d.row.Workflow, Path: fileOf(id), Fixtures: []string{}}
	files, err := env.FilesAt(d.row.Commit)
	if err != nil {
		return nil, err
	}
	layout, err := env.MountLayout(files)
	d.mounts = slices.Collect(maps.Keys(layout))
	return d, err
}

func (d *caseDraft) addFile(path string, data []byte) {
	d.files = append(d.files, content.Edit{Path: path, Content: new(string(data)), Condition: wire.Condition{IfNoneMatch: "*"}})
}

// addFirings adds each action, and then what the session had done when the next came. That covers a resume in between.
func (s *Service) addFirings(ctx context.Context, d *caseDraft) error {
	firings, err := d.row.FiringsAfter(s.DB.Live(ctx), 0, int(d.row.Settled))
	if err != nil {
		return err
	}
	now, acted := &session.Session{}, false
	for _, f := range firings {
		if f.Kind == sessions.Cancel {
			break
		}
		if sessions.Repeatable(f) && len(f.Refusal) == 0 {
			if acted {
				d.Expect(now)
			}
			if acted = true; err == nil {
				err = s.addAction(ctx, d, f, now)
			}
		}
		fold, foldErr := s.Runner.Node.FoldUpTo(ctx, d.row, f.LastRecord)
		if err = cmp.Or(err, foldErr); err != nil {
			return err
		}
		now = fold.Session(true)
	}
	if !acted {
		return problem.Conflict("session.refused", "The session %s never began, so there is nothing to repeat.", d.row.Name)
	}
	d.Expect(now)
	return nil
}

func (s *Service) addAction(ctx context.Context, d *caseDraft, f sessions.Firing, before *session.Session) error {
	var in sessions.Input
	if err := value.Unmarshal(f.Input, &in); err != nil {
		return err
	}
	if f.Kind == sessions.Decide {
		d.Decide(engine.Choice{To: in.To, Comment: in.Comment, Variables: in.Variables, TimeOut: in.TimeOut})
		return nil
	}
	given := cases.Input{Message: in.Message, Trigger: in.Trigger, Variables: map[string]any{}, Files: map[string]string{}}
	for name, owned := range in.VariablesFor(before) {
		given.Variables[name] = owned.(value.Owned).Value
	}
	for _, file := range in.Files {
		given.Files[file.Variable] = path.Join("fixtures", d.ID, fmt.Sprint(len(d.Fixtures)+1), file.Name[strings.LastIndexByte(file.Name, '/')+1:])
		if err := s.addFixture(ctx, d, given.Files[file.Variable], file); err != nil {
			return err
		}
	}
	if f.Kind == sessions.Deliver {
		d.Deliver(given)
	} else {
		d.Send(given)
	}
	return nil
}

func (s *Service) addFixture(ctx context.Context, d *caseDraft, below string, file sessions.Attachment) error {
	stored, err := s.Runner.Blobs.Open(ctx, d.row.OrganizationID, file.Hash)
	if err != nil {
		return err
	}
	defer stored.Close()
	data, err := io.ReadAll(io.LimitReader(stored, versions.MaxFileBytes+1))
	if d.bytes += len(data); len(data) > versions.MaxFileBytes || d.bytes > maxCaseBytes {
		return problem.TooLarge("%s is too large for a case: each of its files may have 16 MiB, and all together 64 MiB.", file.Name)
	}
	d.Fixtures = append(d.Fixtures, workflow.File(d.Workflow, "tests/"+below))
	d.addFile(d.Fixtures[len(d.Fixtures)-1], data)
	return err
}
