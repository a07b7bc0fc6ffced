package session

import "encoding/json"

// These are rough sizes in memory, apart from the text that each holds.
const (
	sessionBytes  = 2048
	progressBytes = 24
	messageBytes  = 320
	briefingBytes = 144
	stepBytes     = 160
	callBytes     = 128
	valueBytes    = 32
	objectBytes   = 320
)

// Size estimates the bytes of memory that the fold keeps.
func (f *Fold) Size() int {
	s := f.session
	size := sessionBytes + f.historyBytes + f.Len()*progressBytes + len(s.Todos) + len(s.Digest.Text) + len(s.Seen)*callBytes
	size += sizeOf(s.Values) + sizeOf(s.asked) + s.Facts.size() + s.Charges.size()
	for _, approval := range s.Approvals {
		size += sizeOf(approval.Values) + len(approval.Uses)*callBytes
	}
	for _, calls := range [][]LoggedCall{s.Rerun, s.Checkpoint.Calls} {
		for _, call := range calls {
			size += sizeOf(call.Args) + len(call.Result)
		}
	}
	for _, calls := range [][]ActingCall{s.Effects.Running, s.Effects.Unknown, s.Effects.Closed} {
		for _, call := range calls {
			size += sizeOf(call.Args)
		}
	}
	for _, call := range s.Effects.Nested {
		size += sizeOf(call.Args)
	}
	for _, child := range s.Children {
		size += sizeOf(child.Args)
	}
	for _, ask := range s.Asks {
		size += sizeOf(ask.Args)
	}
	if s.Park != nil && s.Park.Decision != nil {
		size += sizeOf(s.Park.Decision.Frozen) + sizeOf(s.Park.Decision.Editable()) + len(s.Park.Decision.Instructions)
	}
	return size
}

// historyBytes is what an entry adds to the transcript, the briefings or the trail.
func historyBytes(e Entry) (size int) {
	if e.Step != nil {
		size += stepBytes + len(e.Step.Reason)
	}
	if e.Briefing != nil {
		size += e.Briefing.size()
	}
	for _, m := range []*Message{e.Message, e.Say} {
		if m == nil {
			continue
		}
		size += messageBytes + len(m.Text) + len(m.Said) + len(m.Preview) + len(m.Reasoning) + len(m.Args)
		for _, call := range m.ToolCalls {
			size += callBytes + len(call.Args)
		}
	}
	return size
}

func sizeOf(v any) int {
	size := valueBytes
	switch v := v.(type) {
	case string:
		size += len(v)
	case json.Number:
		size += len(v)
	case []any:
		for _, item := range v {
			size += sizeOf(item)
		}
	case map[string]any:
		size += objectBytes
		for key, item := range v {
			size += valueBytes + len(key) + sizeOf(item)
		}
	}
	return size
}
