package jobs

import (
	"context"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
)

// A dialect has what differs between River's tables on the two databases.
type dialect struct {
	// node is the expression for the node that took a job last.
	node string
	time func(time.Time) any
}

func (w *Worker) dialect() dialect {
	if _, postgres := w.db.JobPool(); postgres {
		return dialect{"attempted_by[cardinality(attempted_by)]", func(t time.Time) any { return t }}
	}
	return dialect{"attempted_by ->> '$[#-1]'", func(t time.Time) any { return t.UTC().Format("2006-01-02 15:04:05.000") }}
}

// Rescue puts back the jobs that count as running although nobody runs them. River would go by their age alone.
// It also stands in for a leader that has died. Every node calls it after each heartbeat.
func (w *Worker) Rescue(ctx context.Context) error {
	live, node := w.db.Live(ctx), w.dialect().node
	// After a pause this node looks dead until its next heartbeat, so it judges its own jobs by what it runs.
	found, err := db.All[takenJob](live, "SELECT id, "+node+" AS node_id FROM river_job WHERE state = 'running' AND ("+node+" = $1 OR "+node+" NOT IN "+live.LiveNodes()+")", w.nodeID)
	if err != nil {
		return err
	}
	lost := db.NewValues("id", "node_id")
	abandoned := w.lostAmong(found)
	for _, job := range abandoned {
		lost.Add(job.ID, job.NodeID)
	}
	if len(abandoned) == 0 {
		if led, err := live.Has("SELECT 1 FROM river_leader WHERE leader_id IN " + live.LiveNodes()); led || err != nil {
			return err
		}
	}
	return w.db.Write(ctx, func(tx *db.Tx) error {
		err := tx.ExecOver(lost, "UPDATE river_job SET state = 'available' FROM {values} WHERE river_job.id = v.id AND state = 'running' AND "+node+" = v.node_id")
		if err != nil {
			return err
		}
		return w.catchUp(tx)
	})
}

type takenJob struct {
	ID     int64
	NodeID string
}

// lostAmong keeps the jobs of other nodes, and those of this node that were missing twice in a row. Such a job's fetch
// or its completion met a failure of the database. One that is missing once may just have been taken or finished.
func (w *Worker) lostAmong(jobs []takenJob) (lost []takenJob) {
	w.mu.Lock()
	defer w.mu.Unlock()
	missing := map[int64]bool{}
	for _, job := range jobs {
		switch {
		case job.NodeID != w.nodeID || w.running[job.ID] == 0 && w.missing[job.ID]:
			lost = append(lost, job)
		case w.running[job.ID] == 0:
			missing[job.ID] = true
		}
	}
	w.missing = missing
	return lost
}

// CatchUp moves the jobs that are due soon into their queues, and has this node fetch. That is
// the work of River's leader, but after a leader's death it takes 15 to 20 seconds to elect the next.
func (w *Worker) CatchUp(ctx context.Context) error { return w.db.Write(ctx, w.catchUp) }

func (w *Worker) catchUp(tx *db.Tx) error {
	for queue := range queueSizes {
		tx.Notify(added, string(queue))
	}
	return tx.Exec("UPDATE river_job SET state = 'available' WHERE state IN ('scheduled', 'retryable') AND scheduled_at <= $1", w.dialect().time(tx.Now.Add(soon)))
}
