package index

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
)

const maxAboutCharacters = 160

// An entry is a session's row in the index, while it is brought up to date.
type entry struct {
	SessionID                  string
	Revision, Firings, Records int64
	TriggerID, Code, About     string
	Reading                    db.JSON[reading]
	Words                      string

	row        sessions.Row
	vocabulary *vocabulary
	// counted is what the session has added to its day's figures so far.
	counted figures
	// reports are the sub-workflows that have returned, and whose journals are still to be read.
	reports []report
}

type report struct{ sessionID, state string }

// readEntries reads what is new in the queued sessions, with one statement for each table. It leaves out those that are gone.
func readEntries(tx *db.Tx, queue []queued) (map[string]*entry, error) {
	if err := tx.PreferIndexes(); err != nil {
		return nil, err
	}
	ids := slices.Compact(lists.Map(queue, func(q queued) string { return q.SessionID }))
	entries, err := loadEntries(tx, ids)
	if err != nil {
		return nil, err
	}
	among, list := tx.Among("s.id", slices.Collect(maps.Keys(entries)))
	const known = " FROM sessions s LEFT JOIN session_index i ON i.session_id = s.id CROSS JOIN "
	type part struct {
		SessionID string
		Data      []byte
	}
	err = db.Each(tx, func(p part) error {
		entries[p.SessionID].readFiring(p.Data)
		return nil
	}, "SELECT f.session_id, f.input AS data"+known+"firings f WHERE "+among+
		" AND f.session_id = s.id AND f.number > COALESCE(i.firings, 0) ORDER BY s.id, f.number", list)
	if err != nil {
		return nil, err
	}
	err = db.Each(tx, func(p part) error {
		entries[p.SessionID].readRecord(p.Data)
		return nil
	}, "SELECT r.session_id, r.data"+known+"session_records r WHERE "+among+
		" AND r.session_id = s.id AND r.journal = '' AND r.number >= COALESCE(i.records, 0) ORDER BY s.id, r.number", list)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if err := e.readSubWorkflows(tx); err != nil {
			return nil, err
		}
		e.readRow()
	}
	return entries, readFeedback(tx, entries)
}

func loadEntries(tx *db.Tx, ids []string) (map[string]*entry, error) {
	rows, err := sessions.Listed(tx, ids)
	if err != nil {
		return nil, err
	}
	among, list := tx.Among("i.session_id", ids)
	stored, err := db.All[entry](tx, `SELECT i.session_id, revision, firings, records, trigger_id, code, about, reading, COALESCE(words, '') AS words
		FROM session_index i LEFT JOIN session_words w ON w.session_id = i.session_id WHERE `+among, list)
	entries := make(map[string]*entry, len(rows))
	for _, row := range rows {
		e := &entry{SessionID: row.ID}
		if at := slices.IndexFunc(stored, func(known entry) bool { return known.SessionID == row.ID }); at >= 0 {
			e = &stored[at]
			e.counted = e.Reading.V.figures()
		}
		e.row, e.vocabulary, entries[row.ID] = row, newVocabulary(row.EnvironmentID, e.Words), e
		e.vocabulary.addText(row.Name)
	}
	return entries, err
}

func (e *entry) readFiring(data []byte) {
	var in sessions.Input
	_ = value.Unmarshal(data, &in) // One that cannot be read has no words.
	if in.Message == sessions.FiredMessage(in.Trigger) {
		in.Message = ""
	}
	if e.Firings++; e.Firings == 1 {
		e.TriggerID, e.About = oneLine(in.Trigger), value.Shorten(oneLine(describeInput(in)), maxAboutCharacters)
	}
	e.vocabulary.addValue([]any{in.Message, in.Comment, in.Variables, in.Payload})
	for _, file := range in.Files {
		e.vocabulary.addText(file.Name)
	}
}

// describeInput gives a firing's message, or else the plain fields of what it brought, or else its files.
func describeInput(in sessions.Input) string {
	if strings.TrimSpace(in.Message) != "" {
		return in.Message
	}
	fields, _ := in.Payload.(map[string]any)
	if in.Payload == nil {
		fields = in.Variables
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch fields[name].(type) {
		case string, json.Number:
			parts = append(parts, fmt.Sprint(name, ": ", fields[name]))
		}
	}
	for _, file := range in.Files {
		parts = append(parts, file.Name)
	}
	if len(parts) == 0 && in.Payload != nil {
		return string(value.JSON(in.Payload))
	}
	return strings.Join(parts, ", ")
}

// oneLine also drops NUL, which PostgreSQL does not store.
func oneLine(text string) string {
	text = strings.ToValidUTF8(text[:min(len(text), 4*maxAboutCharacters)], "")
	return strings.Join(strings.FieldsFunc(text, func(char rune) bool { return unicode.IsSpace(char) || unicode.IsControl(char) }), " ")
}

func (e *entry) readRecord(data []byte) {
	e.Records++
	at, entries, err := session.Decode(data)
	if err != nil {
		return // Opening the session tells of the damage. Here it would stop the whole environment's index.
	}
	e.Reading.V.passTime(at.UnixMilli())
	for _, one := range entries {
		e.Reading.V.follow(one)
		e.readCall(one, e.Reading.V.State)
		e.readWords(one)
	}
}

// readCall counts what an entry says of a call to a model, a tool or a sub-workflow.
func (e *entry) readCall(one session.Entry, state string) {
	switch r := &e.Reading.V; {
	case one.Spend != nil:
		r.add(state, countInput, one.Spend.InputTokens)
		r.add(state, countCached, one.Spend.CacheReadTokens)
		if cost := one.Spend.CostUSD; cost != nil {
			r.add(state, countCost, int64(math.Round(*cost*nanosPerDollar)))
			r.add(state, countPriced, 1)
		}
	case one.Message != nil && one.Message.Status == session.CallRejected:
		r.add(state, countBlocked, 1)
	case one.ChildReport != nil:
		e.reports = append(e.reports, report{one.ChildReport.SessionID, state})
	}
}

func (e *entry) readWords(one session.Entry) {
	switch message := cmp.Or(one.Message, one.Say); {
	case message != nil && message.Role == model.ToolResult:
		e.vocabulary.addEncoded(message.Text[:min(len(message.Text), maxResultBytes)])
	case message != nil:
		e.vocabulary.addText(message.Text)
		for _, call := range message.ToolCalls {
			e.vocabulary.addEncoded(string(call.Args))
		}
	case one.Append != nil:
		e.vocabulary.addValue(one.Append.Item)
	case one.End != nil:
		e.vocabulary.addValue([]any{one.End.Code, one.End.Reason})
	}
	for _, variable := range one.Set {
		e.vocabulary.addValue(variable.Value)
	}
}

// readSubWorkflows adds their words and calls, which count for the state that called them.
func (e *entry) readSubWorkflows(tx *db.Tx) error {
	for r := &e.Reading.V; len(e.reports) > 0; {
		next := e.reports[0]
		journal := strings.TrimPrefix(next.sessionID, e.row.Name)
		if e.reports = e.reports[1:]; r.Journals == nil {
			r.Journals = map[string]int64{}
		}
		err := db.Each(tx, func(data []byte) error {
			_, entries, _ := session.Decode(data) // A damaged record has none.
			for _, one := range entries {
				e.readCall(one, next.state)
				e.readWords(one)
			}
			r.Journals[journal]++
			return nil
		}, "SELECT data FROM session_records WHERE session_id = $1 AND journal = $2 AND number >= $3 ORDER BY number", e.SessionID, journal, r.Journals[journal])
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *entry) readRow() {
	summary := sessions.SettledSummary(e.row)
	if e.row.Working() {
		summary = session.Summary{Status: session.Running}
	}
	if e.Code, e.Reading.V.Outcome = "", sessions.OutcomeOf(summary); summary.Exit != nil {
		e.Code = oneLine(summary.Exit.Code)
	}
}

func readFeedback(tx *db.Tx, entries map[string]*entry) error {
	type sum struct {
		SessionID      string
		Ratings, Score int64
	}
	among, list := tx.Among("session_id", slices.Collect(maps.Keys(entries)))
	return db.Each(tx, func(s sum) error {
		r := &entries[s.SessionID].Reading.V
		r.Ratings, r.Score = s.Ratings, s.Score
		return nil
	}, "SELECT session_id, COUNT(*) AS ratings, CAST(SUM(score) AS BIGINT) AS score FROM feedback WHERE "+among+" GROUP BY session_id", list)
}
