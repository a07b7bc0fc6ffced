package session

// A version is in every record, so one journal can span releases. A record has the lowest version that can
// express it, so that an older release reads as much as it can, and refuses what it would misread.
const (
	// effectsVersion records every call that acts before it starts.
	effectsVersion = 2
	// appendVersion adds [Entry.Append].
	appendVersion = 3
	// rulesVersion adds facts, totals, started sessions, repeated calls, and decisions with fields, a quorum, a timeout or a call.
	rulesVersion  = 4
	newestVersion = rulesVersion
)

// version returns the lowest version that can express the entry.
func (e Entry) version() int {
	switch {
	case e.Fact != nil, e.DropFact != nil, e.Reserving != "", e.Charged != nil, e.Released != "":
		return rulesVersion
	case e.Ask != nil, e.Sender != "", e.Decided != nil && e.Decided.Fields != nil, e.Park != nil && e.Park.Decision.hasRules():
		return rulesVersion
	case e.Origin != nil, e.Park != nil && e.Park.Others != nil:
		return rulesVersion
	case e.Repeatable != nil, e.Repeat != "", e.Checkpoint != nil:
		return rulesVersion
	case e.Append != nil:
		return appendVersion
	}
	return effectsVersion
}

// hasRules reports whether a release before rulesVersion would take a choice that the decision does not allow.
func (d *Decision) hasRules() bool {
	return d != nil && (d.Call != nil || d.Fields != nil || d.Conditions != nil || d.Quorum > 1 || d.NotBy != nil || !d.DueAt.IsZero())
}
