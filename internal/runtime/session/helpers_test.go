package session

import (
	"reflect"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
)

// replayed stores each entry as a record and reads the session back while it is still held.
func replayed(t *testing.T, entries ...Entry) *Session {
	t.Helper()
	s, err := Replay("s", recordsOf(entries...), true)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func recordsOf(entries ...Entry) (records [][]byte) {
	for i, entry := range entries {
		records = append(records, Encode(time.UnixMilli(int64(i+1)), []Entry{entry}))
	}
	return records
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

var (
	firstTurn = Entry{Turn: &Turn{Workflow: "refunds", Enter: "intake"}}
	nextTurn  = Entry{Turn: &Turn{Workflow: "refunds"}}
	completed = Entry{End: &End{Status: Completed}}
	cancelled = Entry{End: &End{Status: Failed, Code: CodeCancelled, Resumable: true}}
	fromUser  = Entry{Message: &Message{Role: model.User, Text: "Again"}}
)

func moved(kind, to string) Entry { return Entry{Step: &Step{Kind: kind, To: to}} }

func setAmount(amount string) Entry {
	return Entry{Set: map[string]Variable{"amount": {Value: amount}}}
}
