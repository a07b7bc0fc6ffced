package engine

import (
	"context"
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"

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

func writing(path string) string { return `write_file {"file_path":"` + path + `","content":"Peas"}` }

func TestAStepSyncsOnceBeforeItChangesAFile(t *testing.T) {
	for name, c := range map[string]struct {
		calls []string
		want  string
	}{
		"new files":       {[]string{writing("scratchpad/a"), writing("scratchpad/b")}, "sync write write"},
		"a file replaced": {[]string{writing("scratchpad/old")}, "sync write"},
		"a file edited":   {[]string{`edit_file {"file_path":"scratchpad/old","old_string":"P","new_string":"T"}`}, "sync write"},
		"a mount":         {[]string{writing("shed/a")}, "sync write"},
		"a listing":       {[]string{list}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, beds("tools: { allow: [{ tool: write_file, paths: [shed/**] }] }", ""))
			r.send(do(writing("scratchpad/old")), say(""))
			log := &diskLog{Store: r.config.Store}
			answer := func(ctx context.Context, request *model.Request) (*model.Response, error) {
				log.steps = append(log.steps, "answer")
				return say("")(ctx, request)
			}
			r.config.Store, r.replies = log, []reply{do(c.calls...), answer}
			r.config.Workspace = must(workspace.Open([]workspace.Mount{{Name: "shed", FS: loggedFiles{folder.Dir(t.TempDir()), log}, Writable: true}}, nil))
			r.ok(must(must(New(r.config)).Load(t.Context(), "nursery")).Send(t.Context(), Firing{SessionID: "s", Message: "Again"}))
			r.same(strings.Join(log.steps, " "), strings.TrimSpace(c.want+" answer sync"))
		})
	}
}

func TestNoFileIsWrittenAfterAFailedSync(t *testing.T) {
	r := newRig(t, beds("", ""))
	r.config.Store = &diskLog{Store: r.config.Store, failure: syscall.EIO}
	_, err := r.executor(do(writing("scratchpad/a"))).Send(t.Context(), Firing{SessionID: "s"})
	r.same(errors.Is(err, syscall.EIO), true)
	r.same(r.file("s", "scratchpad/a"), "(missing)")
}

// A powerCut is a store that loses power right after a file is written. The file
// has reached the disk by then, and the records that were not synced are lost.
type powerCut struct {
	session.Store
	afterFile string
}

type powerCutJournal struct {
	session.Journal
	folder.Writable
	afterFile string
	unsynced  [][]byte
	off       bool
}

func (p powerCut) Hold(ctx context.Context, id string) (session.Journal, error) {
	journal, err := p.Store.Hold(ctx, id)
	if err != nil {
		return nil, err
	}
	return &powerCutJournal{Journal: journal, Writable: journal.Files(), afterFile: p.afterFile}, nil
}

func (j *powerCutJournal) Files() folder.Writable { return j }

func (j *powerCutJournal) WriteFile(name string, content io.Reader, replace bool) (int64, error) {
	j.off = j.off || name == j.afterFile
	return j.Writable.WriteFile(name, content, replace)
}

func (j *powerCutJournal) Append(_ context.Context, record []byte) error {
	if j.off {
		return syscall.EIO
	}
	j.unsynced = append(j.unsynced, record)
	return nil
}

func (j *powerCutJournal) Sync(ctx context.Context) error {
	if j.off {
		return syscall.EIO
	}
	for _, record := range j.unsynced {
		if err := j.Journal.Append(ctx, record); err != nil {
			return err
		}
	}
	j.unsynced = nil
	return nil
}

func TestAPowerCutLeavesNoFileWithoutItsStep(t *testing.T) {
	var replies []reply
	for _, file := range []string{"scratchpad/first", "scratchpad/second"} {
		r := newRig(t, beds("", ""))
		disk := r.config.Store
		r.config.Store = powerCut{disk, file}
		replies = append(replies, do(writing(file)))
		_, err := r.executor(replies...).Send(t.Context(), Firing{SessionID: "s"})
		r.same(errors.Is(err, syscall.EIO), true)

		r.config.Store = disk
		r.same(r.file("s", file), "Peas")
		open := must(session.Load(t.Context(), disk, "s")).OpenCalls()
		if len(open) != 1 || !strings.Contains(string(open[0].Args), file) {
			t.Errorf("%s is on the disk, but the journal's open calls are %s", file, open)
		}
	}
}
