package engine

import (
	"context"
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/workspace"
)

// A diskLog notes syncs and writes in their order.
type diskLog struct {
	session.Store
	steps   []string
	failure error
}

type loggedJournal struct {
	session.Journal
	log *diskLog
}

type loggedFiles struct {
	folder.Writable
	log *diskLog
}

func (l *diskLog) Hold(ctx context.Context, id string) (session.Journal, error) {
	journal, err := l.Store.Hold(ctx, id)
	return loggedJournal{journal, l}, err
}

func (j loggedJournal) Files() folder.Writable { return loggedFiles{j.Journal.Files(), j.log} }

func (j loggedJournal) Sync(context.Context) error {
	j.log.steps = append(j.log.steps, "sync")
	return j.log.failure
}

func (f loggedFiles) WriteFile(name string, content io.Reader, replace bool) (int64, error) {
	f.log.steps = append(f.log.steps, "write")
	return f.Writable.WriteFile(name, content, replace)
}

// slowly answers once all else has come to rest.
func (l *diskLog) slowly(answer reply) reply {
	return func(ctx context.Context, request *model.Request) (*model.Response, error) {
		synctest.Wait()
		l.steps = append(l.steps, "answer")
		return answer(ctx, request)
	}
}

func writing(path string) string { return `write_file {"file_path":"` + path + `","content":"Peas"}` }

func TestAStepSyncsOnceAndOnlyANewFileOfTheSessionComesBeforeThat(t *testing.T) {
	for name, c := range map[string]struct {
		calls []string
		want  string
	}{
		"new files":       {[]string{writing("scratchpad/a"), writing("scratchpad/b")}, "write write sync"},
		"a file replaced": {[]string{writing("scratchpad/old")}, "sync write"},
		"a file edited":   {[]string{`edit_file {"file_path":"scratchpad/old","old_string":"P","new_string":"T"}`}, "sync write"},
		"a mount":         {[]string{writing("shed/a")}, "sync write"},
		"new, then mount": {[]string{writing("scratchpad/a"), writing("shed/a")}, "write sync write"},
		"a listing":       {[]string{list}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, beds("tools: { allow: [{ tool: write_file, paths: [shed/**] }] }", ""))
				r.send(do(writing("scratchpad/old")), say(""))
				log := &diskLog{Store: r.config.Store}
				r.config.Store, r.replies = log, []reply{do(c.calls...), log.slowly(say(""))}
				r.config.Workspace = must(workspace.Open([]workspace.Mount{{Name: "shed", FS: loggedFiles{folder.Dir(t.TempDir()), log}, Writable: true}}, nil))
				r.ok(must(must(New(r.config)).Load(t.Context(), "nursery")).Send(t.Context(), Firing{SessionID: "s", Message: "Again"}))
				r.same(strings.Join(log.steps, " "), strings.TrimSpace(c.want+" answer sync"))
			})
		})
	}
}

func TestASyncThatFailsWhileTheModelAnswersStopsTheTurn(t *testing.T) {
	r := newRig(t, beds("", ""))
	r.config.Store = &diskLog{Store: r.config.Store, failure: syscall.EIO}
	_, err := r.executor(do(writing("scratchpad/a")), do(writing("scratchpad/b"))).Send(t.Context(), Firing{SessionID: "s"})
	r.same(errors.Is(err, syscall.EIO), true)
	r.same([]string{r.file("s", "scratchpad/a"), r.file("s", "scratchpad/b")}, []string{"Peas", "(missing)"})
}
