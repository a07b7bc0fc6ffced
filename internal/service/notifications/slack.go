package notifications

import (
	"context"
	"net/http"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
)

// postToSlack sends a message to an incoming webhook.
func (s *Service) postToSlack(ctx context.Context, url string, m message) reply {
	got := s.post(ctx, url, http.Header{}, slackBody(m))
	if got.outcome == delivered {
		return got.reply
	}
	// Slack names the cause with one word, such as channel_not_found. Any other body might repeat the URL.
	if strings.Contains(got.body, "_") && strings.Trim(got.body, "abcdefghijklmnopqrstuvwxyz_") == "" && !strings.Contains(url, got.body) {
		got.text += ": " + got.body
	}
	if got.status == http.StatusBadRequest || got.status == http.StatusForbidden || got.status == http.StatusNotFound {
		got.outcome = rejected
	}
	return got.reply
}

// slackBody puts all text into plain_text objects, in which Slack looks for no mentions, links or markup.
func slackBody(m message) []byte {
	type object = map[string]any
	var blocks []object
	add := func(text object) { blocks = append(blocks, object{"type": "section", "text": text}) }
	addPlain := func(lines ...string) {
		for _, text := range slackSections(strings.Join(lines, "\n")) {
			add(object{"type": "plain_text", "text": text, "emoji": false})
		}
	}
	addPlain(m.title)
	if m.quote != "" {
		addPlain(quoted(m.quote))
	}
	addPlain(m.values...)
	addPlain(m.facts...)
	for _, l := range m.links {
		add(object{"type": "mrkdwn", "text": "<" + slackEscapes.Replace(l.url) + "|" + l.label + ">", "verbatim": true})
	}
	// text is what a phone's notice shows.
	return value.JSON(object{"text": slackEscapes.Replace(m.title), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false, "blocks": blocks})
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackSections escapes text, and splits it so that no part passes Slack's limit of 3,000 characters for a section.
func slackSections(text string) (sections []string) {
	const maxBytes = 3000
	var section strings.Builder
	for _, r := range text {
		escaped := slackEscapes.Replace(string(r))
		if section.Len()+len(escaped) > maxBytes {
			sections = append(sections, section.String())
			section.Reset()
		}
		section.WriteString(escaped)
	}
	if section.Len() > 0 {
		sections = append(sections, section.String())
	}
	return sections
}
