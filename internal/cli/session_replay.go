package cli

func replayVerb(options []option) verb {
	return verb{use: "replay <agent/env> <session>", about: "Give a new session on the draft the same firings", route: "POST E/sessions/{session}/replay", options: options, run: fire}
}
