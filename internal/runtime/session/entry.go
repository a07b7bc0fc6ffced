package session

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

// A record is the unit of storage: its entries happened together or not at all.
type record struct {
	Version int     `json:"v"`
	TS      int64   `json:"ts"`
	Entries []Entry `json:"entries"`
}

// An Entry is one change to a session. Exactly one field is set.
type Entry struct {
	Turn    *Turn    `json:"turn,omitempty"`
	Message *Message `json:"message,omitempty"`
	// Say is a message for the person that no model wrote.
	Say *Message            `json:"say,omitempty"`
	Set map[string]Variable `json:"set,omitempty"`
	// Append sets a list without repeating the items that it has already.
	Append *Append `json:"append,omitempty"`
	Step   *Step   `json:"step,omitempty"`
	Spend  *Spend  `json:"spend,omitempty"`
	Park   *Park   `json:"park,omitempty"`
	// Resume takes a parked or aborted session back to running.
	Resume  bool            `json:"resume,omitempty"`
	End     *End            `json:"end,omitempty"`
	Failure *Failure        `json:"failure,omitempty"`
	Todos   json.RawMessage `json:"todos,omitempty"`
	Digest  *Digest         `json:"digest,omitempty"`
	// Briefing is stored ahead of the response to the request that first had it.
	Briefing *Briefing `json:"briefing,omitempty"`
	// Seen has, by path, the version of a shared file that the session has just read or written.
	Seen map[string]string `json:"seen,omitempty"`

	// Admitted records that the state's before hooks have passed.
	Admitted    bool         `json:"admitted,omitempty"`
	Corrections *Corrections `json:"corrections,omitempty"`
	// Acting is stored as true ahead of a call that the transcript will not show,
	// and as false when the hook or the automated state that made it has ended.
	Acting *bool `json:"acting,omitempty"`

	// Dispatched is the number of the latest call to a sub-workflow.
	Dispatched int `json:"dispatched,omitempty"`
	// ChildParked starts the wait for a child, and ChildEnded ends it, by id.
	ChildParked *Child `json:"childParked,omitempty"`
	ChildEnded  string `json:"childEnded,omitempty"`
	// ChildReport is stored each time that a sub-workflow returns.
	ChildReport *ChildReport `json:"childReport,omitempty"`
	// Start is the id of a session that this one has started. Origin is in the first record of that session.
	Start  string  `json:"start,omitempty"`
	Origin *Origin `json:"origin,omitempty"`
	// Retried is a successful call that cancels one earlier Failure.
	Retried *Attempt `json:"retried,omitempty"`

	// Decided goes with a human step, and says what kind of choice it was.
	Decided *Decided `json:"decided,omitempty"`
	Used    *Use     `json:"used,omitempty"`
	// Unused takes back the uses of a call that had no effect, by its id.
	Unused string `json:"unused,omitempty"`
	// Lapse ends every decision as far as the invariants are concerned, as a new turn does.
	Lapse bool `json:"lapse,omitempty"`
	// Relayed records a delivered message, to this session or to a child.
	// Approvals and marked calls treat it as a new request.
	Relayed bool `json:"relayed,omitempty"`
	// Sender is a person who has delivered input, to this session or to a child.
	Sender string `json:"sender,omitempty"`
	// ChildDecided is a decision that has gone on to a child.
	ChildDecided bool `json:"childDecided,omitempty"`
	// Ask stores a call that waits for a person, and later how far it has come.
	Ask *Ask `json:"ask,omitempty"`
	// Void names a human state whose decision was about values that have since been replaced.
	Void string `json:"void,omitempty"`

	// Started is stored ahead of a call that acts, and Finished after it. A root's journal has its children's too.
	Started  *ActingCall `json:"started,omitempty"`
	Finished *Finish     `json:"finished,omitempty"`
	// StepEnded names a step whose calls the agent has learnt of, and Lost a call whose step was cut off.
	StepEnded string `json:"stepEnded,omitempty"`
	Lost      string `json:"lost,omitempty"`
	Mark      *Mark  `json:"mark,omitempty"`

	// Repeatable goes with Started for an idempotent call. Repeat is stored ahead of sending such a call again, by its id.
	Repeatable *RepeatableCall `json:"repeatable,omitempty"`
	Repeat     string          `json:"repeat,omitempty"`
	Checkpoint *Checkpoint     `json:"checkpoint,omitempty"`

	// Fact keeps a value from a tool's result, and DropFact forgets one.
	Fact     *KeptFact `json:"fact,omitempty"`
	DropFact *FactRef  `json:"dropFact,omitempty"`

	// Reserving is stored in a root session before the store is asked to reserve under that id. Charged follows
	// if the call goes ahead, and otherwise Released, once the store no longer holds the reservation.
	Reserving string       `json:"reserving,omitempty"`
	Charged   *ChargedCall `json:"charged,omitempty"`
	Released  string       `json:"released,omitempty"`

	// Held is a call that an outage or a spend cap kept back. A resume makes it.
	Held *Held `json:"held,omitempty"`
	// Rerun has the calls of a script, hook or grader that must start over. An empty list ends that.
	Rerun *[]LoggedCall `json:"rerun,omitempty"`
	// BudgetSpent records that the workflow's maxModelCalls has failed a state.
	BudgetSpent bool `json:"budgetSpent,omitempty"`
}

// A Held call has no result yet, and has had no effect that it would repeat.
type Held struct {
	CallID string `json:"callId"`
	// Dispatch is the number of a sub-workflow's session.
	Dispatch int `json:"dispatch,omitempty"`
}

// A LoggedCall is a call that the transcript does not show, with its answer.
type LoggedCall struct {
	// CallID lets a call that is made later keep its idempotency key.
	CallID string         `json:"callId,omitempty"`
	Tool   string         `json:"tool"`
	Args   map[string]any `json:"args"`
	// Status is CallPending for a call that is still to be made.
	Status string `json:"status"`
	Result string `json:"result,omitempty"`
	// Expected marks a file tool's own failure, which a script reads as text.
	Expected bool `json:"expected,omitempty"`
	Dispatch int  `json:"dispatch,omitempty"`
}

// A Turn opens a turn.
type Turn struct {
	Workflow string `json:"workflow"`
	SpecHash string `json:"specHash"`
	// Enter is the trigger's state, unless the turn opens where the last ended.
	Enter string `json:"enter,omitempty"`
	// By is the person who started the turn, where the host knows them.
	By string `json:"by,omitempty"`
}

// An End closes a turn, or records that one was refused.
type End struct {
	Status Status `json:"status"`
	Code   string `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Resumable is set if the turn was aborted. The code cannot tell, since an agent that raises chooses its own.
	Resumable bool `json:"resumable,omitempty"`
	// Outage names the service whose outage cut the turn off.
	Outage string `json:"outage,omitempty"`
}

// A Spend is the usage of one model call.
type Spend struct {
	Model string `json:"model,omitempty"`
	model.Usage
}

// A Failure is pending: it fails the state if the model finishes without moving on.
type Failure struct {
	Reason string `json:"reason"`
	// Attempt is set for a failed sub-workflow.
	Attempt *Attempt `json:"attempt,omitempty"`
}

// An Attempt is the agent's call to a sub-workflow.
type Attempt struct {
	Workflow string         `json:"workflow"`
	Args     map[string]any `json:"args"`
	// Response is the id of the message that made the call.
	Response string `json:"response"`
}

// A Child is a sub-workflow's session, with the call that started it.
type Child struct {
	Attempt
	Number     int    `json:"number"`
	SessionID  string `json:"sessionId"`
	ToolCallID string `json:"toolCallId"`
	// State is the caller's.
	State string `json:"state"`
}

// Corrections is how often a hook has said "correct" since it last passed.
type Corrections struct {
	Hook  string `json:"hook"`
	Count int    `json:"count"`
}

// A Digest is a summary that replaces the transcript's first Messages in model requests.
type Digest struct {
	Messages int    `json:"messages"`
	Text     string `json:"text"`
	// Path is the file that holds those messages in full.
	Path string `json:"path"`
}

// Encode makes one record of entries.
func Encode(now time.Time, entries []Entry) []byte {
	version := effectsVersion
	for i := range entries {
		version = max(version, entries[i].version())
	}
	return value.JSON(record{Version: version, TS: now.UnixMilli(), Entries: entries})
}

// PrepareEncoding starts to build the encoder of records in the background. That takes most of
// a millisecond, which a short command would otherwise wait for.
var PrepareEncoding = sync.OnceFunc(func() { go Encode(time.Time{}, nil) })

// Decode gives a record's time and entries, for a reader that needs no [Fold].
func Decode(data []byte) (time.Time, []Entry, error) {
	var stored record
	err := value.UnmarshalStored(data, &stored)
	return time.UnixMilli(stored.TS), stored.Entries, err
}
