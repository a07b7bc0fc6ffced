package remote

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/service/notifications"
)

func channelCommand(env *command.Env) *cobra.Command {
	const channel = "E/channels/{channel}"
	common := []option{
		{"event", "events", listOption, "Send only this `event`: decision.requested, release.requested, session.failed, effect.unknown, cap.reached or rollout.rolled_back; repeatable"},
		{"hide-values", "hideValues", switchOption, "Leave out the values, the instructions and the reason for a failure"},
		{"testing", "testing", switchOption, "Tell of testing sessions too"},
	}
	with := func(own ...option) []option { return slices.Concat(own, common) }
	return command.Parent("channel", "Send notifications to Slack, by e-mail or to a webhook", command.GroupContent, buildVerbs(env,
		verb{use: "list [agent/env]", about: "List the channels", route: "GET E/channels", columns: "name kind url|to approvers events hideValues testing gone"},
		verb{use: "show <agent/env> <channel>", about: "Show a channel", route: "GET " + channel},
		verb{use: "slack <agent/env> <channel>", about: "Set a Slack channel. Its incoming webhook's URL is asked for, or read from standard input", route: "PUT " + channel,
			options: with(option{"keep-url", "", switchOption, "Keep the URL that the channel has"}), run: setSlackChannel,
			example: "archmax channel slack billing/main finance --event decision.requested < slack-url.txt"},
		verb{use: "email <agent/env> <channel>", about: "Set an e-mail channel", route: "PUT " + channel, run: setChannel(notifications.KindEmail),
			options: with(option{"to", "to", listOption, "An `address` to send to; repeatable"},
				option{"approvers", "approvers", switchOption, "Also mail each decision to the members who may make it"})},
		verb{use: "webhook <agent/env> <channel> <url>", about: "Set a signed webhook, and print its secret if that is new", route: "PUT " + channel,
			options: with(option{"new-secret", "newSecret", switchOption, "End the old secret"}), run: setChannel(notifications.KindWebhook)},
		verb{use: "test <agent/env> <channel>", about: "Send a test message", route: "POST " + channel + "/test", run: testChannel},
		verb{use: "log <agent/env> <channel>", about: "List what it was sent, with the last results", route: "GET " + channel + "/notifications", limit: 50,
			columns: "event sessionId recipient more status attempts triedAt nextAt result"},
		verb{use: "delete <agent/env> <channel>", about: "Delete a channel, with what it has not sent yet", route: "DELETE " + channel, success: "Deleted the channel {channel}."},
	)...)
}

// setSlackChannel takes no URL as an argument, since that would stay in the shell's history.
func setSlackChannel(r *runner) (err error) {
	var url string
	switch {
	case r.flagIsOn("keep-url"):
		return setChannel(notifications.KindSlack)(r)
	case command.Interactive():
		url, err = r.AskSecret(r.ctx, "The incoming webhook's URL")
	default:
		var content []byte
		content, err = readLocal("-")
		url = textfile.Text(content)
	}
	if err != nil {
		return err
	}
	if strings.TrimSpace(url) == "" {
		return command.Usagef("give the URL of Slack's incoming webhook on standard input, or add --keep-url")
	}
	r.body["url"] = url
	return setChannel(notifications.KindSlack)(r)
}

// setChannel keeps standard output for the secret, if there is one.
func setChannel(kind string) func(*runner) error {
	return func(r *runner) error {
		r.body["kind"] = kind
		var saved notifications.SavedChannel
		if err := r.send(&saved); err != nil || r.asJSON(saved) {
			return err
		}
		if saved.Secret != "" {
			r.Err.Line(term.Dim("Give the receiver this secret. It is shown only once."))
			r.Out.Line(term.Plain(saved.Secret))
		} else {
			r.Out.Line(term.Plain("Saved the channel " + saved.Name + ", for " + strings.Join(saved.Events, ", ") + "."))
		}
		r.Err.Suggest("Try it", term.Program()+" channel test "+term.ShellQuote(r.target.String())+" "+saved.Name)
		return nil
	}
}

func testChannel(r *runner) error {
	var got notifications.ChannelTest
	if err := r.client.Call(r.ctx, http.MethodPost, r.path, nil, &got); err != nil {
		return err
	}
	if !r.asJSON(got) && got.Delivered {
		r.Out.Line(term.Plain("The test message was delivered."))
	}
	if !got.Delivered {
		return errors.New("the test message was not delivered: " + got.Result)
	}
	return nil
}
