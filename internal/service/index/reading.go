package index

import (
	"slices"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A reading is what a session's records have shown so far, and all that is needed to go on with the next one. It is stored.
type reading struct {
	// State, Status and At, in Unix milliseconds, are as of the last record.
	State  string         `json:"state,omitempty"`
	Status session.Status `json:"status,omitempty"`
	At     int64          `json:"at,omitempty"`
	// AskedIn and AskedAt say where and since when the session awaits a decision.
	AskedIn string `json:"askedIn,omitempty"`
	AskedAt int64  `json:"askedAt,omitempty"`
	// Journals has how many records have been read of each sub-workflow.
	Journals map[string]int64 `json:"journals,omitempty"`

	// States has the sums of each state that the session has entered, and Edges the moves that it has made.
	States  map[string]counts `json:"states,omitempty"`
	Edges   []string          `json:"edges,omitempty"`
	Outcome sessions.Outcome  `json:"outcome"`
	Ratings int64             `json:"ratings,omitempty"`
	Score   int64             `json:"score,omitempty"`
}

func (r *reading) add(state, name string, amount int64) {
	if r.States == nil {
		r.States = map[string]counts{}
	}
	if r.States[state] == nil {
		r.States[state] = counts{}
	}
	r.States[state].add(counts{name: amount}, 1)
}

func (r *reading) passTime(until int64) {
	if r.Status == session.Running {
		r.add(r.State, countWorked, max(until-r.At, 0))
	}
	r.At = until
}

// follow keeps track of where the session stands.
func (r *reading) follow(one session.Entry) {
	switch {
	case one.Turn != nil:
		if r.Status = session.Running; one.Turn.Enter != "" {
			r.enter(one.Turn.Enter)
		}
	case one.Step != nil && one.Step.Moves():
		if edge := r.State + " " + one.Step.To; !slices.Contains(r.Edges, edge) {
			r.Edges = append(r.Edges, edge)
		}
		r.enter(one.Step.To)
	case one.Resume:
		if r.Status == session.AwaitingDecision {
			r.add(r.AskedIn, countWaited, max(r.At-r.AskedAt, 0))
			r.add(r.AskedIn, countAsked, 1)
		}
		r.Status = session.Running
	case one.Park != nil && one.Park.Decision != nil:
		if r.Status != session.AwaitingDecision {
			r.AskedIn, r.AskedAt = r.State, r.At
		}
		r.Status = session.AwaitingDecision
	case one.Park != nil:
		r.Status = session.AwaitingInput
	case one.End != nil:
		r.Status = one.End.Status
	}
}

func (r *reading) enter(state string) {
	r.State = state
	r.add(state, countWorked, 0)
}

// sums adds up all states.
func (r *reading) sums() counts {
	all := counts{}
	for _, sums := range r.States {
		all.add(sums, 1)
	}
	return all
}

// figures gives what the session adds to its day. Indexing takes that back before it adds the new
// figures, so a change to what a stored reading gives needs a migration that counts all days again.
func (r *reading) figures() figures {
	all := figures{wholeSession: r.oneSession(r.sums(), true)}
	for state, sums := range r.States {
		if state != "" { // A session whose first firing was refused has entered none.
			all[statePrefix+state] = r.oneSession(sums, state == r.State)
		}
	}
	for _, edge := range r.Edges {
		all[edgePrefix+edge] = counts{countSessions: 1}
	}
	return all
}

// oneSession turns the sums of a session, or of one of its states, into counts that can be added to those of others.
func (r *reading) oneSession(sums counts, standsHere bool) counts {
	one := counts{countSessions: 1, countRatings: r.Ratings, countScore: r.Score}
	one.add(sums, 1)
	one[countAsked], one[countPriced] = min(sums[countAsked], 1), min(sums[countPriced], 1)
	if standsHere {
		one[string(r.Outcome)] = 1
	}
	if !standsHere || r.Outcome != sessions.OutcomeRunning {
		one[timeBucket(sums[countWorked])] = 1
	}
	return one
}
