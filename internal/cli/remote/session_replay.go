package remote

import (
	"github.com/archmax/archmax/internal/service/sessions"
)

func replayVerb(options []option) verb {
	live := option{"live", "live", switchOption, "Run the tools for real, and stop at each human state for a new decision"}
	return verb{
		use: "replay <agent/env> <session>", about: "Repeat a session on the draft, with its acting calls answered from the record",
		route: "POST E/sessions/{session}/replay", options: append(options, live), run: fire,
	}
}

func replayLine(r sessions.Replay) string {
	if r.Live {
		return "A live replay of " + r.Of + ". Its tools run for real."
	}
	return "A replay of " + r.Of + ". It changes nothing outside, and its repeated decisions are nobody's approval."
}
