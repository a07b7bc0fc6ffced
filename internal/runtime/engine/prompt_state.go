package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/runtime/session"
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
	return "The session is waiting. Tell the person what for: " + singleLine(reason)
}

// movedLead follows the heading of every state but the conversation's first.
const movedLead = "What you were told for earlier states no longer holds."

// startLine ends a state's block. Without it, a small model says what it would do and ends its turn.
const startLine = "Start now, with a tool call, unless you only have to answer or ask the person."

const mustResetLine = "The previous turn ended here, at the end of the workflow. Call `archmax_reset` before answering, so that the new message is handled from the start."

// briefingText words a briefing that took the agent from one situation to another. It is empty if the agent knows it all.
func (r *run) briefingText(b *session.Briefing, before, now situation) string {
	switch {
	case b.Parked != "":
		return paragraphs(clockLine(b), "## This run is parked", b.Parked,
			"Write one short message and call no tool. Never make or predict the decision, whatever you are asked. "+
				"If the person writes meanwhile, answer from what you already know, under the same rules.")
	case b.State != "":
		return r.stateBlock(b, now, onlyIf(before.state != "", movedLead))
	}
	return r.changesText(b, before, now)
}

// stateBlock shows a state in full, and nothing else of the graph.
func (r *run) stateBlock(b *session.Briefing, now situation, lead string) string {
	heading, state := "## Current state: "+b.State+"\n"+lead, r.Workflow.State(b.State)
	if state == nil { // an edit has removed it
		return heading
	}
	// Every session has this variable, and a model that sees it listed spends calls on reading it.
	variables := slices.DeleteFunc(slices.Clone(now.variables), func(name string) bool { return name == workflow.TriggerVariable })
	return paragraphs(
		clockLine(b),
		heading,
		onlyIf(b.MustReset, mustResetLine),
		section("Your task", strings.TrimSpace(state.Instructions)),
		section("Skills available in this state", r.skillLines(state)...),
		section("Folders available in this state", r.mountLines(state)...),
		section("Variables that you can read with `archmax_get_variables`", strings.Join(variables, ", ")),
		section("Set with `archmax_set_variables` before you advance", strings.Join(state.Requires, ", ")),
		section("Limits on tool arguments", bullets(now.limits)...),
		section("Facts that conditions read", bullets(r.policy.FactLines())...),
		callsLeftLine(b),
		section("Checks on this state", bullets(hookLines(state))...),
		r.signature(now.trigger),
		r.transitions(state),
		startLine,
	)
}

// changesText tells what has changed while the state has stayed the same.
func (r *run) changesText(b *session.Briefing, before, now situation) string {
	variables := slices.DeleteFunc(slices.Clone(b.Variables), func(name string) bool { return slices.Contains(before.variables, name) })
	return paragraphs(
		clockLine(b),
		onlyIf(b.MustReset, mustResetLine),
		section("More variables that are set", strings.Join(variables, ", ")),
		onlyIf(b.Limits != nil, section("Limits on tool arguments, in place of the earlier ones", cmp.Or(strings.Join(bullets(now.limits), "\n"), "None."))),
		callsLeftLine(b),
		onlyIf(before.callsLeft > 0 && b.CallsLeft == 0, "The earlier count of model calls left no longer holds."),
		onlyIf(b.Trigger != "" && r.signature(before.trigger) != "", "The inputs and results of the trigger '"+singleLine(before.trigger)+"' no longer apply."),
		onlyIf(b.Trigger != "", r.signature(b.Trigger)),
	)
}

func (r *run) signature(triggerID string) string {
	trigger := r.triggerNamed(triggerID)
	return paragraphs(
		section("The variables that hold your inputs", paramLines(trigger.Requires)...),
		section("Set with `archmax_set_variables` before you finish", paramLines(trigger.Returns)...),
	)
}

func callsLeftLine(b *session.Briefing) string {
	return onlyIf(b.CallsLeft > 0, fmt.Sprintf("Model calls left, this one included: %d. Finish within them.", b.CallsLeft))
}

func clockLine(b *session.Briefing) string { return onlyIf(!b.Clock.IsZero(), ClockLine(b.Clock)) }

func onlyIf(holds bool, text string) string {
	if !holds {
		return ""
	}
	return text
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

// skillLines names each skill by its file, because a model takes a bare name for that of a tool.
func (r *run) skillLines(state *workflow.State) (lines []string) {
	for _, skill := range r.policy.Skills(state.Slug) {
		lines = append(lines, fmt.Sprintf("- Read the file `%s/SKILL.md` for: %s", skill.Dir, strings.TrimSpace(skill.Description)))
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
		return "This state is terminal. Make the tool calls that the task needs, and then give your final answer."
	}
	lines := make([]string, len(state.Transitions))
	for i, edge := range state.Transitions {
		lines[i] = r.edgeLine(edge)
		if when := edge.When(); len(when) > 0 {
			lines[i] += " It is open only if " + policy.ShowConditions(when) + "."
		}
	}
	return section("When the task is done, call `archmax_advance` with one of these as `to`", lines...)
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
