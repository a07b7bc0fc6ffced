package archmax

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/archmax/archmax/internal/analysis/cases"
	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/engine"
)

// What [RunCases] found. As JSON, these are what `archmax test --json` prints.
type (
	// A SuiteReport is what a run of a workflow's cases came to.
	SuiteReport = cases.Report
	// A CaseResult is how one case went.
	CaseResult = cases.Result
	// A CaseVerdict sums up a case.
	CaseVerdict = cases.Verdict
	// A CaseRecord is one thing that an assertion checked.
	CaseRecord = cases.Record
)

// CaseOptions choose among a workflow's cases and follow their progress. The
// zero value runs them all.
type CaseOptions struct {
	// Filter keeps the case files whose workspace-relative path contains it.
	Filter string
	// Record saves each case's model exchanges and outside tool results under
	// tests/recordings/ in Root. Replay runs from those, with no model, connection
	// or tool of the host. At most one is set.
	Record, Replay bool
	// OnStart is called before the first case, if there is one. The info has
	// only the Workflow if every case is skipped or invalid.
	OnStart func(info AgentInfo, cases int)
	// OnCase is called before each case, with a result that has no verdict yet.
	OnCase func(CaseResult)
	// OnAction is called after each send, decide and deliver, with nil if it
	// was refused or broke down.
	OnAction func(*Outcome)
	// OnResult is called after each case.
	OnResult func(CaseResult)
}

// RunCases runs the cases under workflows/<slug>/tests/, one after another,
// each in a new session of the store. A case that fails is in the report, not
// the error. If ctx is cancelled, the report so far comes with the error.
// It needs model settings only if a case runs, and never for a replay.
func RunCases(ctx context.Context, c Config, options CaseOptions) (*SuiteReport, error) {
	switch {
	case options.Record && options.Replay:
		return nil, fmt.Errorf("%w: a run either records or replays", ErrInvalid)
	case options.Record && c.FS != nil && c.Root == "":
		return nil, fmt.Errorf("%w: set Config.Root to the folder that takes the recordings", ErrInvalid)
	}
	slug, local, err := c.open()
	if err != nil {
		return nil, err
	}
	defer local.Close()
	var record func(string, []byte) error
	if options.Record {
		record = func(file string, data []byte) error { return saveRecording(c.root(), file, data, local.ModelKey) }
	}
	var storage []string
	for _, mount := range c.storageMounts() {
		storage = append(storage, mount.Name)
	}
	return cases.Run(ctx, local.Setup, cases.Options{
		Record: record, Replay: options.Replay, Copied: storage,
		Workflow: slug, Filter: options.Filter, OnCase: options.OnCase, OnAction: options.OnAction, OnResult: options.OnResult,
		OnStart: func(executor *engine.Executor, modelID string, cases int) {
			info := AgentInfo{Workflow: slug}
			if executor != nil && options.Replay {
				info.Title, info.Model = executor.Workflow.Title, "replayed from recordings"
			} else if executor != nil {
				info.Title, info.Model, info.Scripted = executor.Workflow.Title, modelID, local.Scripted
				if c.Model != nil {
					executor.WarnOfInertModels()
				}
			}
			if options.OnStart != nil {
				options.OnStart(info, cases)
			}
		},
	})
}

// shortestKey tells a key from a placeholder such as "none", which any text may hold.
const shortestKey = 12

// saveRecording refuses a recording that holds the model's key, which a prompt or a tool may have given away.
func saveRecording(root, file string, data []byte, key string) error {
	if len(key) >= shortestKey && bytes.Contains(data, []byte(key)) {
		return errors.New("a prompt, a message or a tool's result holds the model's key")
	}
	_, err := folder.Dir(root).WriteFile(file, bytes.NewReader(data), true)
	return err
}
