package testenv

import "strings"

// A ModelMessage is one message of a request.
type ModelMessage struct {
	Role    string
	Content any
	CallID  string `json:"tool_call_id"`
	Calls   []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

// gatherBriefings moves what the runtime has said about the state into the system message, which then tells only the
// current state. So a script finds its instructions in one place, and the other messages as the transcript has them.
func gatherBriefings(sent []ModelMessage) (messages []ModelMessage) {
	if len(sent) == 0 || sent[0].Role != "system" {
		return sent
	}
	called := map[string]string{}
	for _, m := range sent {
		for _, call := range m.Calls {
			if called[call.ID] = call.Function.Name; call.Function.Arguments == `{"note":"state"}` {
				called[call.ID] = "state"
			}
		}
		text, _ := m.Content.(string)
		switch called[m.CallID] {
		case "state":
			messages = messages[:len(messages)-1]
			brief(&messages[0], text)
			continue
		case "archmax_advance", "archmax_reset", "archmax_wait", "archmax_set_variables":
			if result, briefing, found := strings.Cut(text, "\n\n"); found && !strings.Contains(result, " rejected: ") {
				m.Content = result
				brief(&messages[0], briefing)
			}
		}
		if text != "(The session begins.)" && text != "(The session goes on.)" {
			messages = append(messages, m)
		}
	}
	return messages
}

func brief(system *ModelMessage, briefing string) {
	text, isText := system.Content.(string)
	if !isText {
		return
	}
	if strings.Contains(briefing, "## Current state: ") || strings.Contains(briefing, "## This run is parked") {
		text, _, _ = strings.Cut(text, "\n\n## Current state: ")
		text, _, _ = strings.Cut(text, "\n\n## This run is parked")
	}
	system.Content = text + "\n\n" + briefing
}
