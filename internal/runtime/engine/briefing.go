package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	// clockStep is what the time in a prompt is rounded down to.
	clockStep = 10 * time.Minute
	// The time is told again after clockStale if the agent has new input or is briefed anyway, and otherwise after clockWrong.
	clockStale = 15 * time.Minute
	clockWrong = time.Hour
)

// A situation is all that a conversation's briefings have told the agent so far.
type situation struct {
	// state is the latest that was told in full. It stays while the session is parked.
	state     string
	visit     int
	parked    bool
	clock     time.Time
	trigger   string
	variables []string // sorted
	limits    []string
	callsLeft int
}

// after returns the situation once a briefing has been given.
func (told situation) after(b *session.Briefing) situation {
	if !b.Clock.IsZero() {
		told.clock = b.Clock
	}
	if told.parked = b.Parked != ""; told.parked {
		return told
	}
	if b.State != "" {
		told.state, told.visit = b.State, b.Visit
	}
	if b.Trigger != "" {
		told.trigger = b.Trigger
	}
	if b.Variables != nil {
		told.variables = slices.Concat(told.variables, b.Variables)
		slices.Sort(told.variables)
	}
	if b.Limits != nil {
		told.limits = *b.Limits
	}
	told.callsLeft = b.CallsLeft
	return told
}

// nextBriefing returns what the agent has not been told yet, or nil. A directive means that the session is parked.
func (r *run) nextBriefing(state *workflow.State, directive string) *session.Briefing {
	s, told := r.session, r.conversation.told
	b := session.Briefing{Messages: len(s.Messages), Visit: s.Visit.Number, Parked: directive}
	// Every block about a park says how to answer a person who writes.
	changed := directive != "" && (directive != answerDirective || !told.parked)
	if directive == "" {
		changed = r.addChanges(&b, state, told)
	}
	now, patience := r.promptTime(), clockWrong
	if changed || s.Messages[len(s.Messages)-1].Role != model.ToolResult {
		patience = clockStale
	}
	if now.Sub(told.clock).Abs() >= patience {
		b.Clock, changed = now, true
	}
	if !changed {
		return nil
	}
	return &b
}

// addChanges fills a briefing with how the state differs from what was told, and reports whether it does.
func (r *run) addChanges(b *session.Briefing, state *workflow.State, told situation) bool {
	s := r.session
	if told.parked || told.state != state.Slug || told.visit != s.Visit.Number {
		b.State = state.Slug
	}
	if s.Trigger != told.trigger {
		b.Trigger = s.Trigger
	}
	for name := range s.Values {
		if _, known := slices.BinarySearch(told.variables, name); !known {
			b.Variables = append(b.Variables, name)
		}
	}
	slices.Sort(b.Variables)
	limits := []string{}
	for _, line := range r.policy.Guards(state.Slug, s.Values) {
		limits = append(limits, singleLine(line))
	}
	if !slices.Equal(limits, told.limits) {
		b.Limits = &limits
	}
	if limit := r.Workflow.MaxModelCalls; s.ModelCalls < limit && limit-s.ModelCalls <= limit/5 {
		b.CallsLeft = limit - s.ModelCalls
	}
	atTheEnd := s.Visit.CarriedOver && state.Terminal() && state.Slug != s.EntryState
	b.MustReset = atTheEnd && (b.State != "" || s.Visit.Calls == 0)
	return b.State != "" || b.Trigger != "" || b.Variables != nil || b.Limits != nil || b.CallsLeft != told.callsLeft || b.MustReset
}

func (r *run) promptTime() time.Time {
	if pinned := r.engine.config.PromptClock; !pinned.IsZero() {
		return pinned
	}
	return r.now().Truncate(clockStep)
}

var withoutLineBreaks = strings.NewReplacer("\r", `\r`, "\n", `\n`, "\u2028", `\u2028`, "\u2029", `\u2029`)

// singleLine keeps a value that a tool or a person wrote from starting a heading of its own in a briefing.
func singleLine(text string) string {
	return withoutLineBreaks.Replace(strings.ToValidUTF8(text, "\uFFFD"))
}
