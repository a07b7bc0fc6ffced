package index

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/service/sessions"
)

// counts are numbers by name that can be added up and taken back. Each outcome and each bucket of time has one too.
type counts map[string]int64

// These names are stored.
const (
	countSessions = "sessions"
	countBlocked  = "blocked"
	countInput    = "input"
	countCached   = "cached"
	// countCost is in billionths of a dollar, and countPriced counts the sessions that have a cost.
	countCost   = "cost"
	countPriced = "priced"
	// countWorked and countWaited are in milliseconds, and countAsked counts the sessions that have waited for a person.
	countWorked = "worked"
	countWaited = "waited"
	countAsked  = "asked"
	// countScore is in millionths.
	countRatings = "ratings"
	countScore   = "score"
	bucketPrefix = "t"
)

const (
	nanosPerDollar = 1e9
	// bucketsPerDoubling makes a percentile right to about 2%.
	bucketsPerDoubling = 16
)

func (c counts) add(more counts, sign int64) {
	for name, amount := range more {
		if c[name] += sign * amount; c[name] == 0 {
			delete(c, name)
		}
	}
}

func timeBucket(milliseconds int64) string {
	return bucketPrefix + strconv.Itoa(int(math.Round(bucketsPerDoubling*math.Log2(float64(milliseconds+1)))))
}

// percentile gives the milliseconds that this share of the sessions did not exceed, or nil without any.
func (c counts) percentile(share float64) *int64 {
	buckets, total := map[int]int64{}, int64(0)
	for name, count := range c {
		if bucket, err := strconv.Atoi(strings.TrimPrefix(name, bucketPrefix)); err == nil {
			buckets[bucket], total = count, total+count
		}
	}
	left := int64(math.Ceil(share * float64(total)))
	for _, bucket := range slices.Sorted(maps.Keys(buckets)) {
		if left -= buckets[bucket]; left <= 0 {
			return new(int64(math.Round(math.Exp2(float64(bucket)/bucketsPerDoubling))) - 1)
		}
	}
	return nil
}

// ratio divides one count by another and by a unit. It is nil if there is nothing to divide by.
func (c counts) ratio(name, per string, unit float64) *float64 {
	if c[per] == 0 {
		return nil
	}
	return new(float64(c[name]) / float64(c[per]) / unit)
}

// figures has the counts of whole sessions, of each state, and of each edge.
type figures map[string]counts

const (
	wholeSession = ""
	statePrefix  = "state "
	edgePrefix   = "edge "
)

func (f figures) add(more figures, sign int64) {
	for scope, amounts := range more {
		if f[scope] == nil {
			f[scope] = counts{}
		}
		if f[scope].add(amounts, sign); len(f[scope]) == 0 {
			delete(f, scope)
		}
	}
}

// Figures describe some sessions. A figure that nothing was measured for is left out.
type Figures struct {
	Sessions  int64 `json:"sessions"`
	Running   int64 `json:"running"`
	Waiting   int64 `json:"waiting" doc:"For a decision, an event or room under a spend cap."`
	Completed int64 `json:"completed"`
	Rejected  int64 `json:"rejected"`
	Failed    int64 `json:"failed"`
	Cancelled int64 `json:"cancelled"`

	BlockedCalls      int64    `json:"blockedCalls" doc:"The agent's calls that the rules or a person refused."`
	MedianMS          *int64   `json:"medianMs,omitempty" doc:"Of the time that a session worked, without its waits."`
	P95MS             *int64   `json:"p95Ms,omitempty"`
	WaitingForPeople  *float64 `json:"waitingForPeopleMs,omitempty" doc:"The mean of the sessions that have had a decision."`
	CostPerSessionUSD *float64 `json:"costPerSessionUsd,omitempty" doc:"The mean of the sessions that have a cost, with their sub-workflows."`
	CachedShare       *float64 `json:"cachedShare,omitempty" doc:"Of the input tokens, from 0 to 1."`
	Ratings           int64    `json:"ratings" doc:"How much feedback there is."`
	Score             *float64 `json:"score,omitempty" doc:"The mean of that feedback, from 0 to 1."`
}

func (c counts) shown() Figures {
	of := func(outcome sessions.Outcome) int64 { return c[string(outcome)] }
	return Figures{
		Sessions: c[countSessions], Running: of(sessions.OutcomeRunning), Waiting: of(sessions.OutcomeWaiting), Completed: of(sessions.OutcomeCompleted),
		Rejected: of(sessions.OutcomeRejected), Failed: of(sessions.OutcomeFailed), Cancelled: of(sessions.OutcomeCancelled),
		BlockedCalls: c[countBlocked], MedianMS: c.percentile(0.5), P95MS: c.percentile(0.95), WaitingForPeople: c.ratio(countWaited, countAsked, 1),
		CostPerSessionUSD: c.ratio(countCost, countPriced, nanosPerDollar), CachedShare: c.ratio(countCached, countInput, 1),
		Ratings: c[countRatings], Score: c.ratio(countScore, countRatings, sessions.ScoreUnit),
	}
}
