package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// What a parked session is told to say.
const (
	answerDirective = "A reviewer's decision is pending, and the person has written to you. Answer them from what you already know."
	routedDirective = "The session has been routed to a reviewer. Tell the person that it now waits for a decision."
	handedDirective = "You have handed the work to a reviewer. Tell the person what was done and that it now waits for a decision."
)

func waitingDirective(reason string) string {
	return "The session is waiting. Tell the person what for: " + reason
}

// stateBlock is the end of the system text. It shows the current state and
// nothing else of the graph.
func (r *run) stateBlock(state *workflow.State) string {
	s, trigger := r.session, r.trigger()
	var stale, callsLeft string
	if s.Visit.CarriedOver && state.Terminal() && state.Slug != s.EntryState {
		stale = "The previous turn ended here, at the end of the workflow. Call `archmax_reset` before answering, so that the new message is handled from the start."
	}
	if limit := r.Workflow.MaxModelCalls; s.ModelCalls < limit && limit-s.ModelCalls <= limit/5 {
		callsLeft = fmt.Sprintf("Model calls left, this one included: %d. Finish within them.", limit-s.ModelCalls)
	}
	return paragraphs(
		r.clock(),
		"## Current state: "+state.Slug+"\nThis is where you are now, whatever earlier moves in the conversation say.",
		stale,
		state.Instructions,
		section("Skills available in this state", r.skillLines(state)...),
		section("Folders available in this state", r.mountLines(state)...),
		section("Variables that are set", strings.Join(slices.Sorted(maps.Keys(s.Values)), ", ")),
		section("Set before advancing", strings.Join(state.Requires, ", ")),
		section("Limits on tool arguments", bullets(r.policy.Guards(state.Slug, s.Values))...),
		section("Facts that conditions read", bullets(r.policy.FactLines())...),
		callsLeft,
		section("Checks on this state", bullets(hookLines(state))...),
		section("Inputs of the trigger '"+trigger.ID+"'", paramLines(trigger.Requires)...),
		section("Set before you finish", paramLines(trigger.Returns)...),
		r.transitions(state),
	)
}

func (r *run) parkedBlock(directive string) string {
	return paragraphs(r.clock(), "## This run is parked", directive,
		"Write one short message and call no tool. Never make or predict the decision, whatever you are asked.")
}

// clock changes only every ten minutes, so that the prompt cache lasts that long.
func (r *run) clock() string {
	if pinned := r.engine.config.PromptClock; !pinned.IsZero() {
		return ClockLine(pinned)
	}
	return ClockLine(r.now().Truncate(10 * time.Minute))
}

// ClockLine is how a prompt states the time.
func ClockLine(now time.Time) string {
	const layout = "Monday 2006-01-02 15:04"
	text := "It is about " + now.UTC().Format(layout) + " UTC."
	if _, offset := now.Zone(); offset != 0 {
		text += " Local time is " + now.Format(layout+" (-07:00)") + "."
	}
	return text
}

func (r *run) skillLines(state *workflow.State) (lines []string) {
	for _, skill := range r.policy.Skills(state.Slug) {
		lines = append(lines, fmt.Sprintf("- %s: %s Read `%s/SKILL.md` before using it.", skill.Slug, strings.TrimSpace(skill.Description), skill.Dir))
	}
	return lines
}

func (r *run) mountLines(state *workflow.State) (lines []string) {
	for _, mount := range r.policy.Mounts(state.Slug) {
		if mount.Governed {
			lines = append(lines, mountLine(mount))
		}
	}
	return lines
}

// hookLines names a state's hooks without showing what they look for.
func hookLines(state *workflow.State) (lines []string) {
	for _, p := range []phase{{state: state, name: beforePhase}, {state: state, name: afterPhase}} {
		var names []string
		for _, hook := range p.hooks() {
			if hook.Kind == workflow.ScriptHook {
				names = append(names, hook.Value)
			} else {
				names = append(names, hook.Kind)
			}
		}
		if len(names) > 0 {
			lines = append(lines, p.name+": "+strings.Join(names, ", "))
		}
	}
	return lines
}

func paramLines(signature workflow.Signature) (lines []string) {
	for _, param := range signature {
		lines = append(lines, "- "+param.String())
	}
	return lines
}

func (r *run) transitions(state *workflow.State) string {
	if state.Terminal() {
		return "This state is terminal: when its work is done, give your final answer."
	}
	lines := make([]string, len(state.Transitions))
	for i, edge := range state.Transitions {
		lines[i] = r.edgeLine(edge)
		if when := edge.When(); len(when) > 0 {
			lines[i] += " It is open only if " + policy.ShowConditions(when) + "."
		}
	}
	return section("Transitions", lines...)
}

func (r *run) edgeLine(edge workflow.Transition) string {
	if blank(edge.Description) {
		return fmt.Sprintf("- `%s`: Take it once this state's work is done.", edge.To)
	}
	var marks []string
	if edge.Type != "" && edge.Type != "none" {
		marks = append(marks, edge.Type)
	}
	if target := r.Workflow.State(edge.To); target.Type == workflow.Human {
		marks = append(marks, "human")
	} else if target.Terminal() {
		marks = append(marks, "terminal")
	}
	line := "- `" + edge.To + "`"
	if len(marks) > 0 {
		line += " (" + strings.Join(marks, ", ") + ")"
	}
	return line + ": " + strings.TrimSpace(edge.Description)
}

// section is empty without a body.
func section(title string, lines ...string) string {
	body := strings.Join(lines, "\n")
	if body == "" {
		return ""
	}
	return "### " + title + "\n" + body
}

func bullets(items []string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + item
	}
	return lines
}
