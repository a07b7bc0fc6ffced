package session

import (
	"maps"
	"reflect"
	"slices"
)

// An Append adds an item to a list variable, and may drop its oldest items.
type Append struct {
	Name string `json:"name"`
	// Keep is how many of the list's last items stay ahead of the new one.
	Keep     int    `json:"keep"`
	Item     any    `json:"item"`
	Locked   bool   `json:"locked"`
	LockedBy string `json:"lockedBy,omitempty"`
}

// EntriesToSet returns the entries that set variables. A list that continues the stored one by one item, as the
// list of a thread's latest payloads does at each firing, takes an Append, so that each item is stored once.
func (s *Session) EntriesToSet(variables map[string]Variable) []Entry {
	whole := map[string]Variable{}
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		v := variables[name]
		stored, _ := s.Values[name].([]any)
		list, _ := v.Value.([]any)
		// value.Equal would not do, since it takes 3.0 for 3.
		if keep := len(list) - 1; keep > 0 && keep <= len(stored) && reflect.DeepEqual(list[:keep], stored[len(stored)-keep:]) {
			entries = append(entries, Entry{Append: &Append{Name: name, Keep: keep, Item: list[keep], Locked: v.Locked, LockedBy: v.LockedBy}})
		} else {
			whole[name] = v
		}
	}
	if len(whole) > 0 {
		entries = append(entries, Entry{Set: whole})
	}
	return entries
}

func (s *Session) appendTo(a Append) {
	stored, _ := s.Values[a.Name].([]any)
	kept := stored[len(stored)-min(max(a.Keep, 0), len(stored)):]
	s.set(map[string]Variable{a.Name: {Value: slices.Concat(kept, []any{a.Item}), Locked: a.Locked, LockedBy: a.LockedBy}})
}
