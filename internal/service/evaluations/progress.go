package evaluations

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
)

// maxStarts keeps a case that brings its node down from doing so to every node.
const maxStarts = 4

// A progress stores an evaluation's results as they come, so that another node can go on from them.
type progress struct {
	sessions.Evaluation
	run     *runner.Run
	results []json.RawMessage
	// stop ends the cases.
	stop context.CancelFunc
}

// start counts a node's taking up of the evaluation, and reads the results so far.
func (p *progress) start() error {
	at := &p.Checkpoint.V
	if at.Starts++; at.Starts > maxStarts {
		return fmt.Errorf("its node stopped %d times in a row before the next result; run it again", maxStarts)
	}
	if len(p.Results) > 0 {
		if err := json.Unmarshal(p.Results, &p.results); err != nil {
			return err
		}
	}
	p.Status = "running"
	return p.save()
}

// useDraft fails if the evaluation began on another draft, since its results would be true of neither.
func (p *progress) useDraft(tree git.Hash) error {
	at := &p.Checkpoint.V
	if (len(at.Done) > 0 || at.Acted != "") && at.Draft != tree {
		return errors.New("its node stopped, and the draft has changed since it began; run it again")
	}
	at.Draft = tree
	return nil
}

// add stores the result of a case or a session. It drops one that came after ctx ended, which only says that it was cut off.
func (p *progress) add(ctx context.Context, name string, result any, passed, failed bool) {
	if ctx.Err() != nil {
		return
	}
	if passed {
		p.Passed++
	} else if failed {
		p.Failed++
	}
	p.results = append(p.results, value.JSON(result))
	p.Results = value.JSON(p.results)
	p.Checkpoint.V.Done, p.Checkpoint.V.Starts = append(p.Checkpoint.V.Done, name), 1
	if p.save() != nil { // the lease is gone with it
		p.stop()
	} else if p.run.NodeIsStopping() { // between two cases, none is cut off
		p.run.Lease.HandOver()
		p.stop()
	}
}

// noteRealCall stores that a case is about to act. It may run on any goroutine.
func (p *progress) noteRealCall(tx *db.Tx, file string) error {
	e, err := sessions.FindEvaluation(tx, p.run.Lease.EnvironmentID, p.run.Lease.ID)
	if err != nil {
		return err
	}
	e.Checkpoint.V.Acted = file
	return e.Save(tx, p.run.Lease.EnvironmentID)
}

func (p *progress) save() error {
	_, err := p.run.Lease.Change(func(tx *db.Tx, _ *sessions.Row) (bool, error) { return false, p.Save(tx, p.run.Lease.EnvironmentID) })
	return err
}
