package remote

import (
	"bytes"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/cli/term"
)

func sessionCommand(env *command.Env) *cobra.Command {
	const one = "E/sessions/{session}"
	firing := func(more ...option) []option {
		return append(more, option{"no-wait", "", switchOption, "Print the session's id once the server has stored this"},
			option{"key", "", textOption, "An idempotency `key`, with which a repeat does nothing"})
	}
	variables := option{"variables", "variables", textOption, "Locked variables, as a `json` object"}
	file := option{"file", "", listOption, "Hand over a file, or with - standard input, as `<variable>=<path>`; repeatable"}
	return command.Parent("session", "Start, find, follow and decide a server's sessions", command.GroupContent, append(buildVerbs(env,
		verb{use: "start <agent/env> <workflow> <message>", about: "Send a message to the current version", route: "POST E/sessions", options: firing(
			option{"draft", "", switchOption, "Run the draft, as a testing session"}, option{"trigger", "trigger", textOption, "The trigger's `id` (default: manual)"},
			option{"session", "sessionId", textOption, "Continue the session with this `id`, or start one under it"}, variables, file,
		), run: func(r *runner) error {
			r.body["mode"] = map[bool]string{true: "testing", false: "production"}[r.flagIsOn("draft")]
			return fire(r)
		}},
		verb{use: "chat <agent/env> <workflow> <threadId> <text>", about: "Fire the trigger chat; an assistant's workflow is chat", route: "POST E/chat/{workflow}", options: firing(file), run: fire},
		verb{use: "offer [agent/env]", about: "Say whom a new chat would reach", route: "GET E/chat"},
		verb{use: "chats [agent/env]", about: "List your own chats, newest first", route: "GET E/chats", columns: "threadId workflow status opening"},
		verb{use: "decide <agent/env> <session> <to>", about: "Answer a pending decision, or vote on it; for a call, <to> is approve or reject", route: "POST " + one + "/decide", run: fire,
			options: firing(option{"comment", "comment", textOption, "A `text` for the agent"}, option{"seq", "seq", numberOption, "Answer the pending decision with this `number`, and no other"},
				option{"variables", "variables", textOption, "New values for the decision's fields or the call's arguments, as a `json` object"})},
		verb{use: "reply <agent/env> <session> <message>", about: "Talk to a session that awaits a decision", route: "POST " + one + "/reply", options: firing(), run: fire},
		verb{use: "deliver <agent/env> <session> <trigger>", about: "Wake a session that waits for input", route: "POST " + one + "/deliver", run: fire,
			options: firing(option{"message", "message", textOption, "A `text` that comes with it"}, variables, file)},
		verb{use: "resume <agent/env> <session>", about: "Go on with a session that was cut off, or try a postponed one now", route: "POST " + one + "/resume", options: firing(), run: fire},
		markVerb(),
		replayVerb(firing()),
		verb{use: "cancel <agent/env> <session>", about: "Fail a running or parked session", route: "POST " + one + "/cancel", success: "Cancelled {sessionId}."},
		verb{use: "delete <agent/env> <session>", about: "Delete a session with its files and its replays", route: "DELETE " + one, confirm: "Delete {session} and its replays, for good?", success: "Deleted {session}, and any replays of it."},
		verb{use: "list [agent/env]", about: "List the sessions, newest first", route: "GET E/sessions", limit: 50, columns: "sessionId workflow mode status workflowState commit updatedAt about", run: listSessions,
			options: filterOptions},
		tokenVerb(),
		verb{use: "show <agent/env> <session>", about: "Show a session's conversation and where it stands", route: "GET " + one, run: showSession},
		verb{use: "events <agent/env> <session>", about: "Print its events as lines of JSON, until it ends", route: "GET " + one + "/events", run: printEvents},
		verb{use: "files <agent/env> <session>", about: "List its own files", route: "GET " + one + "/files", columns: "path size updatedAt"},
		verb{use: "get <agent/env> <session> <path>", about: "Print one of them", route: "GET " + one + "/files/{path}", options: []option{outputOption}, run: download},
	), buildVerbs(env, operatingVerbs()...)...)...)
}

func fire(r *runner) (err error) {
	if text, given := r.body["variables"].(string); given {
		if r.body["variables"], err = value.Object([]byte(text)); err != nil {
			return command.Usagef("--variables takes a JSON object: %v", err)
		}
	}
	request := client.Request{Method: r.method, Path: r.path, Header: http.Header{}, Body: bytes.NewReader(value.JSON(r.body))}
	if !r.flagIsOn("no-wait") {
		request.Path += "?wait=true"
	}
	if key := r.flagText("key"); key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	if files, _ := r.cmd.Flags().GetStringSlice("file"); len(files) > 0 { // a verb without the flag has none
		body, finish, err := asMultipart(r.body, files, request.Header)
		if err != nil {
			return err
		}
		defer finish()
		request.Body = body
	}
	answer, err := r.awaitFiring(request)
	if err != nil {
		return err
	}
	var outcome firingOutcome
	if err := value.Unmarshal(value.JSON(answer), &outcome); err != nil {
		return err
	}
	if !r.asJSON(answer) {
		r.showOutcome(outcome)
	}
	if outcome.Kind == archmax.Rejected || outcome.Kind == archmax.Failed {
		return command.ErrReported
	}
	return nil
}

// slowFiringHintAfter is how long a firing may take before the user is told how to look into it.
const slowFiringHintAfter = 15 * time.Second

func (r *runner) awaitFiring(request client.Request) (answer map[string]any, err error) {
	answered := make(chan error, 1)
	go func() { answered <- r.client.Send(r.ctx, request, &answer) }()
	select {
	case err = <-answered:
	case <-time.After(slowFiringHintAfter):
		r.Err.Suggest("There is no outcome yet. To see why, find the session and show it", term.Program()+" session list "+term.ShellQuote(r.target.String()))
		err = <-answered
	}
	return answer, err
}

// asMultipart streams the files, each given as variable=path.
func asMultipart(fields map[string]any, files []string, header http.Header) (body io.Reader, finish func(), err error) {
	var framing bytes.Buffer // writing to which cannot fail
	var pieces []io.Reader
	var opened []io.Closer
	finish = func() {
		for _, file := range opened {
			_ = file.Close()
		}
	}
	form := multipart.NewWriter(&framing)
	header.Set("Content-Type", form.FormDataContentType())
	for name, given := range fields {
		text, isText := given.(string)
		if !isText {
			text = string(value.JSON(given))
		}
		_ = form.WriteField(name, text)
	}
	for _, pair := range files {
		variable, path, found := strings.Cut(pair, "=")
		file, _, err := openLocal(path)
		if err == nil && !found {
			err = errors.New("there is no =")
		}
		if err != nil {
			finish()
			return nil, nil, command.Usagef("--file takes <variable>=<path>: %v", err)
		}
		_, _ = form.CreateFormFile(variable, map[bool]string{true: variable + ".txt", false: filepath.Base(path)}[path == "-"])
		pieces, opened = append(pieces, strings.NewReader(framing.String()), file), append(opened, file)
		framing.Reset()
	}
	_ = form.Close()
	return io.MultiReader(append(pieces, &framing)...), finish, nil
}
