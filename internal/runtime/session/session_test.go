package session

import (
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
)

func TestARunningSessionThatNobodyHoldsIsInterrupted(t *testing.T) {
	records := recordsOf(firstTurn, started("c1"))
	held, _ := Replay("s", records, true)
	same(t, "the status while held", held.Status, Running)
	same(t, "unknown effects while held", callIDs(held.Effects.Unknown), "")

	s, _ := Replay("s", records, false)
	summary := s.Summary()
	same(t, "the status", summary.Status, Failed)
	same(t, "the code", summary.Exit.Code, CodeInterrupted)
	same(t, "resumable", summary.Resumable, true)
	same(t, "unknown effects", callIDs(summary.UnknownEffects), "c1")
}

func TestARecordThatCannotBeReadIsAnError(t *testing.T) {
	for record, want := range map[string]string{
		`{"v":5,"entries":"of another shape"}`: "newer archmax",
		`{"v":2,"entries":[`:                   "record 2 is damaged",
	} {
		_, err := Replay("s", append(recordsOf(firstTurn), []byte(record)), false)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", record, err, want)
		}
	}
}

func TestAResetReleasesOnlyTheAgentsLocks(t *testing.T) {
	locks := Entry{Set: map[string]Variable{
		"byAgent": {Value: "a", Locked: true, LockedBy: LockedByAgent},
		"byHost":  {Value: "h", Locked: true},
	}}
	s := replayed(t, firstTurn, locks, moved(StepReset, "intake"))
	same(t, "the variables", s.Variables, map[string]Variable{"byAgent": {Value: "a"}, "byHost": {Value: "h", Locked: true}})
}

func TestModelCallsAreCountedUntilAPersonOrAnEventIsAwaited(t *testing.T) {
	answer := Entry{Message: &Message{Role: model.Assistant, Text: "Looking"}}
	for name, c := range map[string]struct {
		then Entry
		want int
	}{
		"a resume":        {Entry{Resume: true}, 2},
		"a deferred call": {Entry{Park: &Park{Wait: &Wait{Deferred: true}}}, 2},
		"a wait":          {Entry{Park: &Park{Wait: &Wait{}}}, 0},
		"a decision":      {Entry{Park: &Park{Decision: &Decision{Seq: 1}}}, 0},
		"a new turn":      {nextTurn, 0},
	} {
		same(t, name, replayed(t, firstTurn, answer, answer, c.then).ModelCalls, c.want)
	}
}

func TestResultsKeepTheOrderOfTheirCalls(t *testing.T) {
	response := Entry{Message: &Message{Role: model.Assistant, ToolCalls: []model.ToolCall{
		{ID: "a", Args: []byte("{}")}, {ID: "b", Args: []byte("{}")}, {ID: "c", Args: []byte("{}")},
	}}}
	result := func(id string) Entry { return Entry{Message: &Message{Role: model.ToolResult, ID: id}} }
	s := replayed(t, firstTurn, response, result("c"), result("a"))
	same(t, "the results", []string{s.Messages[1].ID, s.Messages[2].ID}, []string{"a", "c"})
	if open := s.OpenCalls(); len(open) != 1 || open[0].ID != "b" {
		t.Errorf("the open calls are %+v", open)
	}
}

func TestOnlyALaterResponseCanRetryAFailedSubWorkflow(t *testing.T) {
	failure := Entry{Failure: &Failure{Attempt: &Attempt{Workflow: "lookup", Response: "m1"}}}
	for retry, want := range map[*Attempt]int{
		{Workflow: "lookup", Response: "m1"}: 1,
		{Workflow: "other", Response: "m2"}:  1,
		{Workflow: "lookup", Response: "m2"}: 0,
	} {
		same(t, retry.Workflow+" in "+retry.Response, len(replayed(t, firstTurn, failure, Entry{Retried: retry}).Failures), want)
	}
}

func TestAnIDFromOutsideIsChecked(t *testing.T) {
	for id, want := range map[string]string{
		"//tickets/17": "tickets/17", "ticket~1~12": "ticket~1~12",
		" ": "", "a/../b": "", `a\..\b`: "", "a\nb": "", "skills/a": "", "ticket~0": "", "ticket~01": "", "ticket~x": "",
		strings.Repeat("a", maxIDBytes+1): "",
	} {
		got, err := CleanID(id, func(segment string) bool { return segment == "skills" })
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%.20q: got %q, %v; want %q", id, got, err, want)
		}
	}
}

func TestAChildsIDNamesItsAncestors(t *testing.T) {
	id := ChildID(ChildID("ticket", 2), 1)
	same(t, "a grandchild", []string{ParentID(id), RootID(id), DispatchID(id)}, []string{"ticket~2", "ticket", "2~1"})
	same(t, "a root", []string{ParentID("ticket"), RootID("ticket"), DispatchID("ticket")}, []string{"", "ticket", ""})
}
