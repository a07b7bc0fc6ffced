package session

import (
	"bytes"
	"slices"
	"testing"
)

// approved leads to a session in which a person was asked about an amount of 40 and chose "pay".
func approved(then ...Entry) []Entry {
	asked := Entry{Park: &Park{Decision: &Decision{State: "review", Seq: 1}}}
	return slices.Concat([]Entry{firstTurn, setAmount("40"), moved(StepAgent, "review"), asked, {Resume: true}, moved(StepHuman, "pay")}, then)
}

var refunded = Entry{Used: &Use{Subject: "refund", CallID: "c1"}}

func TestAnApprovalKeepsTheValuesThatWereShown(t *testing.T) {
	a := replayed(t, approved(setAmount("400"), moved(StepAgent, "notify"))...).Approval("review")
	same(t, "the values", a.Values, map[string]any{"amount": "40"})
	same(t, "the states since", a.Entered, []string{"pay", "notify"})
}

func TestANewMessageSpendsWhatAnApprovalHasAllowed(t *testing.T) {
	for name, c := range map[string]struct {
		then []Entry
		want []string
	}{
		"no message yet":            {[]Entry{refunded}, nil},
		"a message":                 {[]Entry{refunded, fromUser}, []string{"refund"}},
		"a delivery":                {[]Entry{refunded, {Relayed: true}}, []string{"refund"}},
		"a call after the message":  {[]Entry{fromUser, refunded}, nil},
		"a call that had no effect": {[]Entry{refunded, {Unused: "c1"}, fromUser}, nil},
		"a call marked as not done": {[]Entry{refunded, started("c1"), cancelled, fromUser, {Mark: &Mark{CallID: "c1"}}}, nil},
		"a second decision":         {[]Entry{refunded, fromUser, moved(StepAgent, "review"), moved(StepHuman, "pay")}, nil},
	} {
		same(t, name, replayed(t, approved(c.then...)...).Approval("review").Spent(), c.want)
	}
}

func TestATurnAfterACancelWithdrawsAnApprovalButAResumeDoesNot(t *testing.T) {
	withdrawn := func(then ...Entry) bool { return replayed(t, approved(then...)...).Approval("review").Withdrawn }
	same(t, "a new turn after a cancel", withdrawn(cancelled, nextTurn), true)
	same(t, "a resume after a cancel", withdrawn(cancelled, Entry{Resume: true}, completed, nextTurn), false)
	same(t, "a new turn after a completed one", withdrawn(completed, nextTurn), false)
}

func TestATurnThatStartsAtItsTriggerHasNoApprovals(t *testing.T) {
	same(t, "the approvals", replayed(t, approved(completed, firstTurn)...).Approvals, nil)
}

func TestAnApprovalInRecordsOfVersion1EndsWithTheNextMessage(t *testing.T) {
	var records [][]byte
	for _, record := range recordsOf(approved()...) {
		records = append(records, bytes.Replace(record, []byte(`"v":2`), []byte(`"v":1`), 1))
	}
	before, _ := Replay("s", records, true)
	after, _ := Replay("s", append(records, recordsOf(fromUser)...), true)
	same(t, "withdrawn before the message", before.Approval("review").Withdrawn, false)
	same(t, "withdrawn after it", after.Approval("review").Withdrawn, true)
}
