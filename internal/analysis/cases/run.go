package cases

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Options say which cases to run, and who hears of their progress.
type Options struct {
	Workflow string
	// Filter keeps the files whose workspace-relative path contains it.
	Filter string
	// Done has the files that an earlier run has finished, which are left out.
	Done []string
	// Acted is the file of a case that an earlier run did not finish, after it had begun a real call. It fails without running.
	Acted string
	// Record, if set, stores the recording of each case that does not break down,
	// under a path in the workspace. Replay runs the cases from those instead,
	// and asks nothing of the setup's Models and ToolsFor.
	Record func(file string, data []byte) error
	Replay bool
	// Mounts, if set, gives each case its own, in place of the setup's.
	Mounts func() []workspace.Mount
	// Copied names the mounts that each case gets a copy of, if Mounts is nil.
	Copied []string
	// AdmitRealCall, if set, is asked before each call of an acting tool that a case lists. An error ends the case.
	AdmitRealCall func(context.Context, RealCall) error
	// OnStart is called before the first case. The executor is nil if no case
	// will run, and otherwise modelID names its default model, except in a replay.
	OnStart func(executor *engine.Executor, modelID string, cases int)
	// OnCase is given a result that only says which case is about to run, and
	// OnAction nil for an action that broke down. These three may be nil.
	OnCase   func(Result)
	OnAction func(*engine.Outcome)
	OnResult func(Result)
}

// A runner takes the cases of a suite one after another.
type runner struct {
	*suite
	options Options
	base    assemble.Setup
	judge   *judge
	started time.Time
	// sessions holds the ids that cases have taken.
	sessions map[string]bool

	eventsMu sync.Mutex
	onEvent  func(engine.Event)
	seq      int64
	// usage is that of the running case.
	usage *model.Usage
}

// Run runs a workflow's cases, each on an engine of its own that is base with
// the case's mocks and clock. What goes wrong in a case is in its result. If
// ctx is cancelled, the report so far comes with the error.
func Run(ctx context.Context, base assemble.Setup, options Options) (*Report, error) {
	w, err := engine.LoadWorkflow(base.Files, options.Workflow)
	if err != nil {
		return nil, err
	}
	report := &Report{Workflow: w.Slug, Results: []Result{}}
	if w.Disabled {
		report.Skipped = "disabled"
		return report, nil
	}
	r := newRunner(base, w, options)
	files, err := discover(r.authored, r.dir)
	if err != nil {
		return nil, err
	}
	report.Discovered = len(files)
	var chosen []*testCase
	for _, file := range files {
		if strings.Contains(file, options.Filter) && !slices.Contains(options.Done, file) {
			chosen = append(chosen, r.load(file))
		}
	}
	if len(chosen) == 0 {
		if options.Filter != "" {
			report.ExitCode = 1
		}
		return report, nil
	}
	if err := r.start(ctx, chosen); err != nil {
		return nil, err
	}
	for _, c := range chosen {
		if ctx.Err() != nil {
			break
		}
		result := r.run(ctx, c)
		report.Results = append(report.Results, result)
		tell(options.OnResult, result)
	}
	if report.Count(Failed) > 0 || ctx.Err() != nil {
		report.ExitCode = 1
	}
	return report, ctx.Err()
}

func newRunner(base assemble.Setup, w *workflow.Workflow, options Options) *runner {
	r := &runner{suite: newSuite(base.Files, w), options: options, base: base, sessions: map[string]bool{}, onEvent: base.OnEvent}
	if r.base.Now == nil {
		r.base.Now = time.Now
	}
	r.started = r.base.Now()
	r.base.OnEvent = r.emit
	r.base.Models.Make = sharedModels(base.Models.Make)
	r.base.Models.Fallbacks = nil // a case must not pass on another model than the one that it is there to try
	if base.ToolsFor != nil {
		r.base.ToolsFor = sharedTools(base.ToolsFor, r.emit)
	}
	return r
}

// start fails the whole suite for what would fail every case, such as a missing
// setting. If no case will run, it needs no model.
func (r *runner) start(ctx context.Context, chosen []*testCase) error {
	if !slices.ContainsFunc(chosen, func(c *testCase) bool { return c.skip == "" && c.problem() == nil }) {
		r.options.OnStart(nil, "", len(chosen))
		return nil
	}
	setup, live := r.base, !r.options.Replay
	if !live {
		setup.ToolsFor = nil
	}
	executor, err := setup.Load(ctx, r.workflow.Slug)
	if err != nil {
		return err
	}
	var modelID string
	if live {
		if modelID, err = executor.Announce(); err != nil {
			return err
		}
	}
	if declared := r.workflow.Tests.Judge; declared != nil {
		r.judge = &judge{workflow: r.workflow.Slug, emit: r.emit}
		if live {
			if r.judge.model, err = r.base.Models.Judge(*declared); err != nil {
				return err
			}
		}
	}
	r.options.OnStart(executor, modelID, len(chosen))
	return nil
}

// emit makes one series of the events of all the engines and the judge.
func (r *runner) emit(event engine.Event) {
	r.eventsMu.Lock()
	defer r.eventsMu.Unlock()
	if event.Type == engine.EventModelUsage {
		sum := *event.Usage
		if r.usage != nil {
			sum = r.usage.Plus(sum)
		}
		r.usage = &sum
	}
	if r.onEvent != nil {
		r.seq++
		event.Seq, event.TS = r.seq, r.base.Now().UnixMilli()
		r.onEvent(event)
	}
}

func (r *runner) takeUsage() (usage *model.Usage) {
	r.eventsMu.Lock()
	defer r.eventsMu.Unlock()
	usage, r.usage = r.usage, nil
	return usage
}

func tell[T any](listener func(T), news T) {
	if listener != nil {
		listener(news)
	}
}
