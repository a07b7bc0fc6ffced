package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/value"
)

// A Fold is the result of a journal's first records, so that a later reader decodes only those that follow.
// It never changes, and is safe for concurrent use.
type Fold struct {
	session *Session
	// before has the session's progress ahead of each record.
	before []Progress
	// historyBytes estimates the memory of the transcript and the trail.
	historyBytes int
}

// Progress is how far a session had come at some record.
type Progress struct {
	Status   Status
	Messages int
}

// NewFold returns the fold of an empty journal.
func NewFold(id string) *Fold { return &Fold{session: &Session{ID: id}} }

// Len is the number of records in the fold.
func (f *Fold) Len() int { return len(f.before) }

// With returns the fold that also has the records that come next.
func (f *Fold) With(records [][]byte) (*Fold, error) {
	if len(records) == 0 {
		return f, nil
	}
	next := &Fold{session: f.session.clone(), before: slices.Grow(slices.Clip(f.before), len(records)), historyBytes: f.historyBytes}
	for _, data := range records {
		if err := next.add(data); err != nil {
			return nil, err
		}
	}
	return next, nil
}

func (f *Fold) add(data []byte) error {
	s := f.session
	var stored record
	err := value.UnmarshalStored(data, &stored)
	if stored.Version > newestVersion {
		return fmt.Errorf("session %q was written by a newer archmax (record format %d); upgrade to open it", s.ID, stored.Version)
	}
	if err != nil {
		return fmt.Errorf("session %q: record %d is damaged: %w", s.ID, f.Len()+1, err)
	}
	f.before = append(f.before, s.progress())
	for _, entry := range stored.Entries {
		s.Apply(entry)
		f.historyBytes += historyBytes(entry)
	}
	if s.EffectsUnrecorded = stored.Version < effectsVersion; s.EffectsUnrecorded {
		s.distrustUses()
	}
	s.Updated = time.UnixMilli(stored.TS)
	return nil
}

// Before returns the session's progress when it had so many records.
func (f *Fold) Before(record int) Progress {
	if record < f.Len() {
		return f.before[record]
	}
	return f.session.progress()
}

func (s *Session) progress() Progress { return Progress{Status: s.Status, Messages: len(s.Messages)} }

// Session returns a copy of the session, which the caller may change. If it is running but nobody holds it,
// its process has died, and it reads as interrupted.
func (f *Fold) Session(heldElsewhere bool) *Session {
	s := f.session.clone()
	if s.Status == Running && !heldElsewhere {
		known := len(s.Effects.Unknown)
		s.end(End{Status: Failed, Code: CodeInterrupted, Reason: "The process that ran this session stopped.", Resumable: true})
		s.Interrupted = s.Effects.Unknown[known:]
	}
	return s
}

// Replay builds a session from all of its records. See [Fold.Session] for heldElsewhere.
func Replay(id string, records [][]byte, heldElsewhere bool) (*Session, error) {
	fold, err := NewFold(id).With(records)
	if err != nil {
		return nil, err
	}
	return fold.Session(heldElsewhere), nil
}

// Open returns the session of a journal that has just been taken.
func Open(id string, journal Journal) (*Session, error) {
	folded, ok := journal.(FoldedJournal)
	if !ok {
		return Replay(id, journal.Records(), false)
	}
	fold, err := folded.Fold()
	if err != nil {
		return nil, err
	}
	return fold.Session(false), nil
}
