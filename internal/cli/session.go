package cli

import (
	"bytes"
	"cmp"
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
	"github.com/archmax/archmax/internal/cli/remote/client"
)

func (a *app) sessionCommand() *cobra.Command {
	const one = "E/sessions/{session}"
	firing := func(more ...option) []option {
		return append(more, option{"no-wait", "", aSwitch, "Print the session's id once the server has stored this"},
			option{"key", "", aText, "An idempotency `key`, with which a repeat does nothing"})
	}
	variables := option{"variables", "variables", aText, "Locked variables, as a `json` object"}
	file := option{"file", "", aList, "Hand over a file, or with - standard input, as `<variable>=<path>`; repeatable"}
	return family("session", "Start, follow and decide a server's sessions", groupContent, a.verbs(
		verb{use: "start <agent/env> <workflow> <message>", about: "Send a message to the current version", route: "POST E/sessions", options: firing(
			option{"draft", "", aSwitch, "Run the draft, as a testing session"}, option{"trigger", "trigger", aText, "The trigger's `id` (default: manual)"},
			option{"session", "sessionId", aText, "Continue the session with this `id`, or start one under it"}, variables, file,
		), run: func(r *remote) error {
			r.body["mode"] = map[bool]string{true: "testing", false: "production"}[r.on("draft")]
			return fire(r)
		}},
		verb{use: "chat <agent/env> <workflow> <threadId> <text>", about: "Fire the trigger chat; an assistant's workflow is chat", route: "POST E/chat/{workflow}", options: firing(file), run: fire},
		verb{use: "offer [agent/env]", about: "Say whom a new chat would reach", route: "GET E/chat"},
		verb{use: "chats [agent/env]", about: "List your own chats, newest first", route: "GET E/chats", columns: "threadId workflow status opening"},
		verb{use: "decide <agent/env> <session> <to>", about: "Take a transition out of a human state", route: "POST " + one + "/decide", run: fire,
			options: firing(option{"comment", "comment", aText, "A `text` for the agent"}, option{"seq", "seq", aNumber, "Refuse unless the pending decision has this `number`"})},
		verb{use: "reply <agent/env> <session> <message>", about: "Talk to a session that awaits a decision", route: "POST " + one + "/reply", options: firing(), run: fire},
		verb{use: "deliver <agent/env> <session> <trigger>", about: "Wake a session that waits for input", route: "POST " + one + "/deliver", run: fire,
			options: firing(option{"message", "message", aText, "A `text` that comes with it"}, variables, file)},
		verb{use: "resume <agent/env> <session>", about: "Go on with a session that was cut off, or try a postponed one now", route: "POST " + one + "/resume", options: firing(), run: fire},
		markVerb(),
		replayVerb(firing()),
		verb{use: "cancel <agent/env> <session>", about: "Fail a running or parked session", route: "POST " + one + "/cancel", says: "Cancelled {sessionId}."},
		verb{use: "delete <agent/env> <session>", about: "Delete a session with its files and its replays", route: "DELETE " + one, confirm: "Delete {session} and its replays, for good?", says: "Deleted {session}, and any replays of it."},
		verb{use: "list [agent/env]", about: "List the sessions, newest first", route: "GET E/sessions", newest: 50, columns: "sessionId workflow mode status workflowState commit updatedAt", run: listRemoteSessions,
			options: []option{{"workflow", "workflow", aText, "Only the workflow with this `slug`"}, {"mode", "mode", aText, "Only this `mode`: testing or production"},
				{"status", "status", aText, "Only this `status`, such as awaiting_decision"}, {"tenant", "tenantId", aText, "Only those of the tenant with this `id`"},
				{"flagged", "flagged", aSwitch, "Only those that have a call with an unknown effect"}}},
		tokenVerb(),
		verb{use: "show <agent/env> <session>", about: "Show a session's conversation and where it stands", route: "GET " + one, run: showRemoteSession},
		verb{use: "events <agent/env> <session>", about: "Print its events as lines of JSON, until it ends", route: "GET " + one + "/events", run: printEvents},
		verb{use: "files <agent/env> <session>", about: "List its own files", route: "GET " + one + "/files", columns: "path size updatedAt"},
		verb{use: "get <agent/env> <session> <path>", about: "Print one of them", route: "GET " + one + "/files/{path}", options: []option{toFile}, run: download},
	)...)
}

func fire(r *remote) (err error) {
	if text, given := r.body["variables"].(string); given {
		if r.body["variables"], err = value.Object([]byte(text)); err != nil {
			return usagef("--variables takes a JSON object: %v", err)
		}
	}
	request := client.Request{Method: r.method, Path: r.path, Header: http.Header{}, Body: bytes.NewReader(value.JSON(r.body))}
	if !r.on("no-wait") {
		request.Path += "?wait=true"
	}
	if key := r.text("key"); key != "" {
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
	var outcome remoteOutcome
	if err := value.Unmarshal(value.JSON(answer), &outcome); err != nil {
		return err
	}
	if !r.asJSON(answer) {
		r.showRemoteOutcome(outcome)
	}
	if outcome.Kind == archmax.Rejected || outcome.Kind == archmax.Failed {
		return errReported
	}
	return nil
}

// patience is how long a firing may take before the user is told how to look into it.
const patience = 15 * time.Second

func (r *remote) awaitFiring(request client.Request) (answer map[string]any, err error) {
	answered := make(chan error, 1)
	go func() { answered <- r.client.Send(r.ctx, request, &answer) }()
	select {
	case err = <-answered:
	case <-time.After(patience):
		offer(r.err, "There is no outcome yet. To see why, find the session and show it", program()+" session list "+shellQuote(r.target.String()))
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
		if !found || err != nil {
			finish()
			return nil, nil, usagef("--file takes <variable>=<path>: %v", cmp.Or(err, errors.New("there is no =")))
		}
		_, _ = form.CreateFormFile(variable, map[bool]string{true: variable + ".txt", false: filepath.Base(path)}[path == "-"])
		pieces, opened = append(pieces, strings.NewReader(framing.String()), file), append(opened, file)
		framing.Reset()
	}
	_ = form.Close()
	return io.MultiReader(append(pieces, &framing)...), finish, nil
}
