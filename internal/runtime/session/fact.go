package session

import (
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
)

// A Fact is a value that the runtime has kept from a tool's result.
type Fact struct {
	Name string `json:"name"`
	// Key is set for an entry of a fact that has a key.
	Key   *string `json:"key,omitempty"`
	Value any     `json:"value"`
	// Tool gave the value, in a call that started at ReadAt.
	Tool   string  `json:"tool"`
	ReadAt Instant `json:"readAt"`
	// ExpiresAt is when the value starts to count as missing. It is zero for a fact without maxAge.
	ExpiresAt Instant `json:"expiresAt,omitzero"`
}

// A KeptFact is a fact as the journal holds it.
type KeptFact struct {
	Fact
	// Definition is a hash of how the workflow declared the fact. A value counts only under that declaration.
	Definition string `json:"definition"`
	// After is set in a sub-workflow: the root session's [Facts.Started] when the value was kept.
	After int `json:"after,omitempty"`
}

// A FactRef names one entry of a fact or, without a Key, all of it.
type FactRef struct {
	Name string  `json:"name"`
	Key  *string `json:"key,omitempty"`
}

// Ref names the value.
func (f KeptFact) Ref() FactRef { return FactRef{f.Name, f.Key} }

// Covers reports whether ref names the other, or all of its fact.
func (ref FactRef) Covers(other FactRef) bool {
	return ref.Name == other.Name && (ref.Key == nil || other.Key == nil || *ref.Key == *other.Key)
}

// key is empty for a fact that has none.
func (ref FactRef) key() string {
	if ref.Key == nil {
		return ""
	}
	return *ref.Key
}

// Bytes is the size of the key and the value as JSON.
func (f KeptFact) Bytes() int { return len(f.Ref().key()) + value.Size(f.Value) }

// maxRecentCalls bounds the calls that a root session remembers for its sub-workflows.
const maxRecentCalls = 256

// Facts is what a session keeps for conditions.
type Facts struct {
	byName map[string]map[string]KeptFact
	// Bytes sums the values' own.
	Bytes int

	// Started counts the acting calls in a root session and its children, from its first call of a sub-workflow on.
	// recent has the latest of them. A child learns from these what other sessions have outdated, also while it was parked.
	Started int
	recent  []ActingCall
}

// Get returns one value. A fact without a key has it under "".
func (f *Facts) Get(name, key string) (KeptFact, bool) {
	kept, found := f.byName[name][key]
	return kept, found
}

// Under returns the values that ref names, in the order of their keys.
func (f *Facts) Under(ref FactRef) (found []KeptFact) {
	entries := f.byName[ref.Name]
	keys := []string{ref.key()}
	if ref.Key == nil {
		keys = slices.Sorted(maps.Keys(entries))
	}
	for _, key := range keys {
		if kept, ok := entries[key]; ok {
			found = append(found, kept)
		}
	}
	return found
}

// List returns all values, in the order of their names and keys.
func (f *Facts) List() (facts []Fact) {
	for _, name := range slices.Sorted(maps.Keys(f.byName)) {
		for _, kept := range f.Under(FactRef{Name: name}) {
			facts = append(facts, kept.Fact)
		}
	}
	return facts
}

func (f *Facts) keep(fact KeptFact) {
	f.drop(fact.Ref())
	if f.byName == nil {
		f.byName = map[string]map[string]KeptFact{}
	}
	if f.byName[fact.Name] == nil {
		f.byName[fact.Name] = map[string]KeptFact{}
	}
	f.byName[fact.Name][fact.Ref().key()] = fact
	f.Bytes += fact.Bytes()
}

func (f *Facts) drop(ref FactRef) {
	for _, kept := range f.Under(ref) {
		delete(f.byName[ref.Name], kept.Ref().key())
		f.Bytes -= kept.Bytes()
	}
}

func (f *Facts) noteStarted(call ActingCall) {
	f.recent = append(f.recent[max(0, len(f.recent)+1-maxRecentCalls):], call)
	f.Started++
}

// StartedSince returns the acting calls after the first so many, and whether all of them are still remembered.
func (f *Facts) StartedSince(count int) (calls []ActingCall, complete bool) {
	missed := f.Started - count
	if missed < 0 || missed > len(f.recent) {
		return nil, false
	}
	return f.recent[len(f.recent)-missed:], true
}

func (f Facts) clone() Facts {
	f.byName, f.recent = maps.Clone(f.byName), slices.Clone(f.recent)
	for name, entries := range f.byName {
		entries = maps.Clone(entries)
		for key, kept := range entries {
			kept.Key = clonePointer(kept.Key)
			entries[key] = kept
		}
		f.byName[name] = entries
	}
	return f
}

func (f *Facts) size() (size int) {
	for _, entries := range f.byName {
		for _, kept := range entries {
			size += objectBytes + sizeOf(kept.Value)
		}
	}
	for _, call := range f.recent {
		size += callBytes + sizeOf(call.Args)
	}
	return size
}
