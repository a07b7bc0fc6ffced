package model

// Added marks a message that the runtime puts into requests only, and so is not in the session's transcript.
func Added(message *Message) *Message {
	message.added = true
	return message
}

// Extended returns a copy of a tool result, with a paragraph that the runtime puts into requests only.
func Extended(result *Message, paragraph string) *Message {
	return &Message{Role: result.Role, CallID: result.CallID, Text: result.Text + "\n\n" + paragraph, extends: result}
}

// WithoutAdditions returns the messages as the session's transcript has them.
func WithoutAdditions(messages []*Message) []*Message {
	kept := make([]*Message, 0, len(messages))
	for _, message := range messages {
		if message.extends != nil {
			kept = append(kept, message.extends)
		} else if !message.added {
			kept = append(kept, message)
		}
	}
	return kept
}
