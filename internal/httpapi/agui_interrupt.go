package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
)

// An aguiAnswer is a client's word on an interrupt.
type aguiAnswer struct {
	_           struct{} `additionalProperties:"true"`
	InterruptID string   `json:"interruptId"`
	Status      string   `json:"status" enum:"resolved,cancelled"`
	Payload     any      `json:"payload,omitempty" doc:"{to, comment, variables}, as the interrupt's responseSchema says."`
}

// interruptOf puts the question's number into the id, so that a late answer cannot decide a later question.
func interruptOf(sessionID string, q *session.Decision) aguiObject {
	var targets []aguiObject
	for _, edge := range q.Transitions {
		target := aguiObject{"const": edge.To, "title": cmp.Or(edge.Description, edge.To)}
		if allowed := q.AllowedBy(edge.To); allowed != nil {
			target["description"] = "Allows " + strings.Join(allowed, "; ")
		}
		targets = append(targets, target)
	}
	// The message has the call and all the values, since it is all that some clients show.
	message := cmp.Or(q.Instructions, q.Title, q.State)
	if q.Call != nil {
		message += "\n" + q.Call.Tool + " " + string(value.JSON(q.Call.Args))
	}
	for _, field := range q.Fields {
		if _, frozen := q.Frozen[field.Name]; !frozen {
			message += "\n" + field.Name + ": " + string(value.JSON(field.Value))
		}
	}
	for _, reference := range slices.Sorted(maps.Keys(q.Frozen)) {
		message += "\n" + reference + ": " + q.FrozenText(reference)
	}
	if q.Lasts != "" {
		message += "\nYour decision holds for the rest of this session."
	}
	if q.Quorum > 1 {
		message += fmt.Sprintf("\n%d different people must make the same choice.", q.Quorum)
	}
	answer := aguiObject{"to": aguiObject{"type": "string", "anyOf": targets}, "comment": aguiObject{"type": "string"}}
	if len(q.Editable()) > 0 {
		answer["variables"] = aguiObject{"type": "object", "propertyNames": aguiObject{"enum": slices.Sorted(maps.Keys(q.Editable()))}}
	}
	return aguiObject{
		"id": fmt.Sprintf("%d:%s", q.Seq, sessionID), "reason": "decision", "message": message,
		"responseSchema": aguiObject{"type": "object", "required": []string{"to"}, "properties": answer},
	}
}

// A ruling is a resolved interrupt of ours.
type ruling struct {
	sessionID string
	seq       int
	payload   any
}

// ruling passes over the answers to other interrupts, as AG-UI asks. It may be nil.
func (in runAgentInput) ruling() *ruling {
	for _, answer := range in.Resume {
		number, sessionID, _ := strings.Cut(answer.InterruptID, ":")
		if seq, err := strconv.Atoi(number); err == nil && seq > 0 && sessionID != "" && answer.Status == "resolved" {
			return &ruling{sessionID, seq, answer.Payload}
		}
	}
	return nil
}

// onlyAbandons reports a run that lets an interrupt go and says nothing. Its decision stays in the inbox.
func (in runAgentInput) onlyAbandons() bool {
	return len(in.Resume) > 0 && in.ruling() == nil && in.Messages[len(in.Messages)-1]["role"] != "user"
}

func emptyRun(in runAgentInput) sessions.Stream {
	return func(_ context.Context, send func([]sessions.Event) error) error {
		run := startRun(in)
		run.end(aguiObject{})
		return send(run.drain())
	}
}
