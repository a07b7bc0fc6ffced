// Package session defines a session as a fold over an append-only journal, and
// the store that keeps journals.
package session

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

// A Session is the state that results from applying a journal's entries in order. Only Apply changes it.
type Session struct {
	ID       string
	Workflow string
	SpecHash string
	Updated  time.Time

	// Status is empty until the session has a record.
	Status Status
	// Park is set while the status is parked, and End while it is finished.
	Park *Park
	End  *End
	// TurnCompleted says whether the latest turn that started has completed. A refused turn does not change it.
	TurnCompleted bool

	Position   string
	EntryState string
	Trigger    string
	Visit      Visit

	Variables map[string]Variable
	// Values is Variables without the locks. It is replaced and never changed,
	// so a running call can keep reading it.
	Values   map[string]any
	Messages []Message
	// OpenAnswers has the ids of the agent's answers that did not complete their turn, as when a hook sent one back.
	OpenAnswers []string
	// lastAnswer is the id of the agent's latest answer.
	lastAnswer string
	Digest     Digest
	// Briefings are those since the latest summary, oldest first.
	Briefings []Briefing
	Trail     []Step
	Todos     json.RawMessage
	Usage     *model.Usage
	// Seen has, by path, the version of each shared file that the session last read or wrote.
	Seen map[string]string

	Failures  []Failure
	Decisions int
	// Waits counts this turn's waits by state.
	Waits map[string]int

	// Corrections counts this turn's "correct" verdicts by hook.
	Corrections map[string]int
	// Acting is set while a hook or an automated state is making calls. If it is
	// set when nothing runs, that work was cut off.
	Acting     bool
	Dispatched int
	// Children are those that the agent waits for, in the order of their calls.
	Children []Child
	// reports has the latest report of each sub-workflow, by its session's id.
	reports map[string]ChildReport
	// numbers has this session's numbers for its sub-workflows' questions.
	numbers map[childQuestion]int
	// Starts has the ids of the sessions that this one has started. The last StartsInTurn are of the latest turn.
	Starts       []string
	StartsInTurn int
	// OpenStart is the session's latest start, from when it is allowed until it has a result. Starts run one at a time.
	OpenStart ActingCall
	// Origin is nil unless another session has started this one.
	Origin *Origin

	// Approvals has the latest decision at each human state, oldest first.
	Approvals []Approval
	// Asks are the calls that wait for a person, or have just been approved. The first is dealt with first.
	Asks []Ask
	// Requester is the person who started the latest turn, and Senders are the others who have delivered input in it.
	Requester string
	Senders   []string
	// asked is Values as they were when the latest question was put to a person.
	asked map[string]any
	// cancelled says whether the latest turn that started was cancelled.
	cancelled bool

	Facts   Facts
	Charges Charges

	Effects Effects
	// Checkpoint lets a step that a crash has cut off start over.
	Checkpoint Checkpoint
	// Interrupted lists the acting calls that were running when the session's process died. No record says so yet.
	Interrupted []ActingCall
	// EffectsUnrecorded means that the latest record is of version 1, which did not say that a call had started.
	EffectsUnrecorded bool
	// Held are the open calls that a resume makes.
	Held []Held
	// Rerun has the calls that a script, hook or grader had made when an outage or a spend cap stopped it.
	Rerun []LoggedCall
	// RerunOutdated means that a new turn has opened since, so the step may rightly make other calls.
	RerunOutdated bool

	// ModelCalls counts the agent's calls since the last message, decision or delivery.
	ModelCalls  int
	BudgetSpent bool
}

// A Visit is the stay in the current state.
type Visit struct {
	Number int
	// FirstMessage is the transcript's length on entering.
	FirstMessage int
	// Calls counts the agent's model calls here in this turn.
	Calls int
	// CarriedOver means that the turn opened here and has not moved.
	CarriedOver bool
	// Admitted means that the state's before hooks need not run in this turn.
	Admitted bool
}

// Apply folds one entry into the session.
func (s *Session) Apply(e Entry) {
	switch {
	case e.Message != nil:
		if e.Message.Role == model.Assistant && s.Status == Running {
			s.ModelCalls++
			s.noteAnswer(e.Message)
		}
		s.add(*e.Message)
		s.closeStart(e.Message.ResultOf())
	case e.Say != nil:
		s.add(*e.Say)
	case e.Spend != nil:
		s.spend(e.Spend.Usage)
	case e.Turn != nil:
		s.open(*e.Turn)
	case e.Set != nil:
		s.set(e.Set)
	case e.Append != nil:
		s.appendTo(*e.Append)
	case e.Step != nil:
		s.step(*e.Step)
	case e.Park != nil:
		s.park(e.Park)
	case e.Resume:
		s.run()
	case e.End != nil:
		s.end(*e.End)
	case e.Failure != nil:
		s.Failures = append(s.Failures, *e.Failure)
	case e.Todos != nil:
		s.Todos = e.Todos
	case e.Digest != nil:
		s.Digest, s.Briefings = *e.Digest, nil
	case e.Briefing != nil:
		s.brief(*e.Briefing)
	case e.Seen != nil:
		if s.Seen == nil {
			s.Seen = map[string]string{}
		}
		maps.Copy(s.Seen, e.Seen)
	case e.Admitted:
		s.Visit.Admitted = true
	case e.Corrections != nil:
		s.Corrections = withCount(s.Corrections, e.Corrections.Hook, e.Corrections.Count)
	case e.Acting != nil:
		s.Acting = *e.Acting
	case e.Dispatched > 0:
		s.Dispatched = max(s.Dispatched, e.Dispatched)
	case e.ChildParked != nil:
		s.Children = append(s.Children, *e.ChildParked)
		slices.SortFunc(s.Children, func(a, b Child) int { return a.Number - b.Number })
	case e.ChildEnded != "":
		s.Children = slices.DeleteFunc(s.Children, func(c Child) bool { return c.SessionID == e.ChildEnded })
	case e.ChildReport != nil:
		s.noteReport(*e.ChildReport)
	case e.Start != "":
		s.Starts, s.StartsInTurn = append(s.Starts, e.Start), s.StartsInTurn+1
	case e.Origin != nil:
		s.Origin, s.Senders = e.Origin, slices.Clone(e.Origin.Senders)
	case e.Retried != nil:
		s.cancelFailure(*e.Retried)
	case e.Decided != nil:
		s.decided(*e.Decided)
	case e.Ask != nil:
		s.ask(*e.Ask)
	case e.Used != nil:
		s.use(*e.Used)
	case e.Unused != "":
		s.unuse(e.Unused)
		s.closeStart(e.Unused)
	case e.Lapse:
		s.eachApproval(func(a *Approval) { a.Lapsed = true })
		s.lapseOrigin()
	case e.Relayed:
		s.spendUses()
		s.Effects.reopenMarked()
	case e.Sender != "":
		s.Senders = append(s.Senders, e.Sender)
	case e.ChildDecided:
		s.Effects.reopenMarked()
	case e.Void != "":
		s.eachApproval(func(a *Approval) { a.Void = a.Void || a.State == e.Void })
	case e.Started != nil:
		s.Effects.Running = append(s.Effects.Running, *e.Started)
		s.noteIfStart(*e.Started)
		if s.Dispatched > 0 {
			s.Facts.noteStarted(*e.Started)
		}
	case e.Finished != nil:
		s.Effects.finish(*e.Finished)
	case e.Repeatable != nil:
		s.Effects.keyed = append(s.Effects.keyed, *e.Repeatable)
	case e.Repeat != "":
		s.Effects.repeat(e.Repeat)
	case e.Checkpoint != nil:
		s.Checkpoint.apply(*e.Checkpoint)
	case e.StepEnded != "":
		s.Effects.endStep(e.StepEnded)
	case e.Lost != "":
		s.Effects.lose(e.Lost)
	case e.Mark != nil:
		s.mark(*e.Mark)
	case e.Fact != nil:
		s.Facts.keep(*e.Fact)
	case e.DropFact != nil:
		s.Facts.drop(*e.DropFact)
	case e.Reserving != "":
		s.Charges.Unclaimed = append(s.Charges.Unclaimed, e.Reserving)
	case e.Charged != nil:
		s.Charges.add(*e.Charged)
	case e.Released != "":
		s.Charges.settle(e.Released)
	case e.Held != nil:
		s.hold(*e.Held)
	case e.Rerun != nil:
		s.Rerun, s.RerunOutdated, s.Checkpoint = *e.Rerun, false, Checkpoint{}
	case e.BudgetSpent:
		s.BudgetSpent = true
	}
}

func (s *Session) run() {
	s.Status, s.Park, s.End, s.Held, s.cancelled = Running, nil, nil, nil, false
	s.Effects.interrupt()
}

func (s *Session) open(turn Turn) {
	s.eachApproval(func(a *Approval) { a.TurnEnded, a.Withdrawn = true, a.Withdrawn || s.cancelled })
	s.spendUses()
	if s.TurnCompleted {
		s.Effects.Closed = nil
	} else if s.End != nil && !s.End.Resumable {
		s.Effects.reopenMarked()
	}
	s.lapseOrigin()
	s.abandonChildren()
	s.RerunOutdated, s.StartsInTurn, s.Checkpoint = true, 0, Checkpoint{}
	s.run()
	s.Workflow, s.SpecHash, s.Requester = turn.Workflow, turn.SpecHash, turn.By
	s.TurnCompleted, s.Failures, s.Waits = false, nil, nil
	s.Corrections, s.Children, s.Asks, s.Senders = nil, nil, nil, nil
	s.ModelCalls, s.BudgetSpent = 0, false
	s.Visit = Visit{Number: s.Visit.Number, FirstMessage: s.Visit.FirstMessage, CarriedOver: true}
	if turn.Enter != "" {
		s.Acting, s.Approvals = false, nil
		s.releaseLocks(LockedByApprover)
		s.enter(turn.Enter)
	}
	if s.EntryState == "" {
		s.EntryState = s.Position
	}
}

func (s *Session) enter(state string) {
	s.Position, s.Failures, s.Checkpoint = state, nil, Checkpoint{}
	s.Visit = Visit{Number: s.Visit.Number + 1, FirstMessage: len(s.Messages)}
	s.eachApproval(func(a *Approval) {
		if !slices.Contains(a.Entered, state) {
			a.Entered = append(a.Entered, state)
		}
	})
}

func (s *Session) step(step Step) {
	s.Trail = append(s.Trail, step)
	switch step.Kind {
	case StepTrigger:
		s.Trigger = step.Reason
	case StepSubWorkflow, StepCall:
	case StepReset:
		s.Corrections = nil
		s.eachApproval(func(a *Approval) { a.Reset = true })
		s.releaseLocks(LockedByAgent, LockedByApprover)
		s.enter(step.To)
	case StepHuman:
		s.approve(s.Position, step.To)
		s.Effects.reopenMarked()
		s.enter(step.To)
	case StepTimeout:
		s.approve(s.Position, step.To).Edge = TimedOut
		s.enter(step.To)
	default:
		s.enter(step.To)
	}
}

func (s *Session) park(park *Park) {
	s.Park = park
	s.noteQuestions(park)
	if park.Wait == nil || !park.Wait.Deferred {
		s.ModelCalls, s.BudgetSpent = 0, false
	}
	if park.Decision != nil {
		s.Status, s.asked = AwaitingDecision, s.Values
		return
	}
	s.Status = AwaitingInput
	if park.Wait != nil && !park.Wait.Deferred && park.Delegation == nil {
		s.Waits = withCount(s.Waits, park.Wait.State, s.Waits[park.Wait.State]+1)
		s.Failures = nil
	}
}

func withCount(counts map[string]int, key string, count int) map[string]int {
	if counts == nil {
		counts = map[string]int{}
	}
	counts[key] = count
	return counts
}

// cancelFailure drops the oldest failure of the same call, or else of the same workflow.
// Another call in the same response does not count as a retry.
func (s *Session) cancelFailure(retry Attempt) {
	earlier := func(f Failure) bool {
		return f.Attempt != nil && f.Attempt.Workflow == retry.Workflow && f.Attempt.Response != retry.Response
	}
	at := slices.IndexFunc(s.Failures, func(f Failure) bool { return earlier(f) && value.Equal(f.Attempt.Args, retry.Args) })
	if at < 0 {
		at = slices.IndexFunc(s.Failures, earlier)
	}
	if at >= 0 {
		s.Failures = slices.Delete(s.Failures, at, at+1)
	}
}

func (s *Session) end(end End) {
	s.Status, s.Park, s.End = end.Status, nil, &end
	if end.Status == Completed {
		s.TurnCompleted = true
		s.OpenAnswers = slices.DeleteFunc(s.OpenAnswers, func(id string) bool { return id == s.lastAnswer })
	}
	s.cancelled = s.cancelled || end.Code == CodeCancelled
	if !end.Resumable {
		s.abandonChildren()
	}
	s.Effects.interrupt()
}

func (s *Session) noteAnswer(response *Message) {
	if len(response.ToolCalls) == 0 {
		s.OpenAnswers, s.lastAnswer = append(s.OpenAnswers, response.ID), response.ID
	}
}

func (s *Session) spend(usage model.Usage) {
	if s.Usage != nil {
		usage = s.Usage.Plus(usage)
	}
	s.Usage = &usage
}

func (s *Session) set(variables map[string]Variable) {
	if s.Variables == nil {
		s.Variables = map[string]Variable{}
	}
	maps.Copy(s.Variables, variables)
	s.Values = make(map[string]any, len(s.Variables))
	for name, variable := range s.Variables {
		s.Values[name] = variable.Value
	}
}

func (s *Session) releaseLocks(by ...string) {
	for name, variable := range s.Variables {
		if slices.Contains(by, variable.LockedBy) {
			s.Variables[name] = Variable{Value: variable.Value}
		}
	}
}

func (s *Session) add(message Message) {
	message.State, message.Visit = s.Position, s.Visit.Number
	at := len(s.Messages)
	switch {
	case message.Role == model.Assistant && s.Status == Running:
		s.Visit.Calls++
		s.Visit.Admitted = true
	case message.Role == model.ToolResult:
		at = s.placeOfResult(message.ID)
	case message.Role == model.User:
		s.spendUses()
	case message.Note == NoteCall:
		s.endAsk(message.Answers)
	case message.Note == NoteMark:
		s.Effects.Untold = nil
	}
	s.Messages = slices.Insert(s.Messages, at, message)
}
