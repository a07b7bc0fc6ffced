package anthropic_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/jpeg"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
	"github.com/archmax/archmax/internal/testenv/requesttypes"
)

func withFiles() model.Request {
	request := orchard()
	pdf := model.WithPDF(result("c1", "--- Page 1 ---"), func() []byte { return []byte("%PDF-1.4") })
	picture := &model.Message{Role: model.User, Text: "The tree:", Images: []model.Image{{MediaType: "image/png", Data: make([]byte, 1<<20)}}}
	request.Messages = append(request.Messages, called("c1", "read_file"), pdf, picture)
	return *request
}

func TestRequestsHaveThePublishedTypes(t *testing.T) {
	s := serve(t, answers("tool_use", object{"type": "redacted_thinking", "data": "x"}, thinks("Hm."), text("Wait."), calls("weigh", object{})), ripe, ripe, ripe, ripe, ripe)
	request := orchard()
	request.Tools, request.CacheTTL = []*model.Tool{weigh, pick, sell}, "1h"
	s.step(newest, request)
	s.ask(newest, transport.Options{ReasoningEffort: "xhigh"}, *request)
	wantPhrases(t, s.last().body, `"redacted_thinking"`, `"ttl":"1h"`)
	files := withFiles()
	files.Messages[3].Images[0].Data = []byte("png")
	s.ask(oldest, transport.Options{ReasoningEffort: "low"}, files)
	s.endpoint.NoStreaming = true
	s.ask(newest, transport.Options{ReasoningEffort: "none"}, model.Request{Messages: note("n1", "")})
	var bodies []requesttypes.Body
	for _, got := range s.got {
		bodies = append(bodies, requesttypes.Body{Type: requesttypes.Messages, JSON: got.body})
	}
	request = orchard()
	request.AllTools = []*model.Tool{weigh, sell}
	s.step(newest, request)
	request.Tools = []*model.Tool{sell}
	s.step(newest, request)
	wantPhrases(t, s.last().body, "tool_addition", "tool_removal")
	const beta = `import("@anthropic-ai/sdk/resources/beta/messages/messages").MessageCreateParams`
	requesttypes.Want(t, append(bodies, requesttypes.Body{Type: beta, JSON: s.last().body})...)
}

func TestAnyHistoryKeepsTheRules(t *testing.T) {
	for name, messages := range map[string][]*model.Message{
		"a note first":             note("n1", "An event came."),
		"a note after an answer":   slices.Concat([]*model.Message{user("Sell."), said("I will ask.")}, note("n1", "Approved.")),
		"an answer last":           {user("Hello"), said("Hello")},
		"blank texts":              {user(" \n"), said(" "), user(""), called("c1", "weigh"), result("c1", "\n")},
		"another model's ids":      {user("Go"), called("functions.pick:0", "orchard.pick"), result("functions.pick:0", "Done."), user("And?")},
		"another model's thinking": {user("Go"), {Role: model.Assistant, Text: "No.", Reasoning: []byte(`{"v":1,"origin":"x","content":"Hm."}`)}, user("Why?")},
	} {
		t.Run(name, func(t *testing.T) {
			serve(t, ripe).ask(newest, transport.Options{}, model.Request{Messages: messages, CacheTTL: "5m"})
		})
	}
}

func TestEachRequestExtendsTheLastAndReadsItFromTheCache(t *testing.T) {
	many := slices.Repeat([]object{calls("weigh", object{"row": 2})}, 30)
	mixed := answers("tool_use", thinks("a"), text("First."), calls("weigh", object{}), thinks("b"), text("Then."), calls("weigh", object{}))
	s := serve(t, weighs, mixed, answers("tool_use", many...), ripe, weighs, weighs, ripe)
	request := orchard()
	request.AllTools = []*model.Tool{weigh, pick, sell}
	for i, tools := range [][]*model.Tool{{weigh}, {weigh}, {weigh, pick}, {sell}, {sell}, {}, {weigh}} {
		if request.Tools = tools; i == 4 {
			request.Messages = append(request.Messages, note("n1", "Approved.")...)
		}
		s.step(newest, request)
		got := s.last()
		if len(got.offered) != len(tools) || slices.Contains(got.offered, "sell") != slices.Contains(tools, sell) {
			t.Errorf("request %d offers %v", i, got.offered)
		}
		if i == 0 {
			continue
		}
		unmarked := strings.NewReplacer(`,"cache_control":{"type":"ephemeral"}`, "").Replace
		before := s.got[i-1]
		if !strings.HasPrefix(unmarked(got.body), strings.TrimSuffix(unmarked(before.body), "]}")) {
			t.Errorf("request %d does not extend the one before:\n%s\n%s", i, before.body, got.body)
		}
		if written := before.marked[len(before.marked)-1]; got.cached != written {
			t.Errorf("request %d reads %d of %d blocks from the cache", i, got.cached, written)
		}
	}
	if s.last().thoughts != 5 {
		t.Errorf("%d thoughts went back", s.last().thoughts)
	}
}

func TestSessionsShareTheCacheOfToolsAndSystem(t *testing.T) {
	s := serve(t, ripe, ripe, ripe)
	s.step(oldest, orchard())
	other := orchard()
	other.System, other.Messages = "You tend an orchard.\n\nState: selling", []*model.Message{user("Sell.")}
	if s.step(oldest, other); s.last().cached != 2 {
		t.Errorf("%d blocks were cached", s.last().cached)
	}
	other.CacheTTL = ""
	s.step(oldest, other)
	wantPhrases(t, s.last().body, "!cache_control")
}

func TestThinkingGoesBackOnlyWhereItIsValid(t *testing.T) {
	keep := func(*model.Request) {}
	otherTools := func(r *model.Request) { r.Tools = []*model.Tool{weigh, sell} }
	for name, c := range map[string]struct {
		first, then string
		change      func(*model.Request)
		thoughts    int
	}{
		"nothing changed":            {newest, newest, keep, 1},
		"other tools":                {newest, newest, otherTools, 0},
		"another version":            {newest, newest, func(r *model.Request) { r.System += "!" }, 0},
		"a summary":                  {newest, newest, func(r *model.Request) { r.Messages[0] = user("Summary") }, 0},
		"another model":              {newest, "claude-fable-5-1", keep, 0},
		"a model that does not mind": {oldest, oldest, otherTools, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s, request := serve(t, weighs, weighs, ripe), orchard()
			s.step(c.first, request)
			c.change(request)
			s.step(c.then, request)
			s.step(c.then, request)
			if s.got[1].thoughts != c.thoughts || s.got[2].thoughts != c.thoughts+1 {
				t.Errorf("%d and then %d thoughts went back", s.got[1].thoughts, s.got[2].thoughts)
			}
		})
	}
}

func TestRefusedThinkingStaysOut(t *testing.T) {
	s, request := serve(t, weighs, refuses("messages.1.content.0: Invalid `signature` in `thinking` block"), weighs, ripe, weighs, ripe), orchard()
	s.step(newest, request)
	wantPhrases(t, s.step(newest, request).warnings, "without the model's earlier thinking")
	s.step(newest, request)
	other := orchard()
	s.step(newest, other)
	s.step(newest, other)
	if s.got[2].thoughts != 0 || s.got[3].thoughts != 1 || s.got[5].thoughts != 1 {
		t.Errorf("thoughts: %d in the resend, %d after it, %d in another session", s.got[2].thoughts, s.got[3].thoughts, s.got[5].thoughts)
	}
}

func TestEffortAndLimitFollowTheModel(t *testing.T) {
	for _, c := range []struct {
		id      string
		options transport.Options
		want    []string
	}{
		{newest, transport.Options{}, []string{`"max_tokens":32000`, `!"thinking"`, "!output_config", "!Go on"}},
		{"us.anthropic.claude-sonnet-4-6", transport.Options{ReasoningEffort: "max"}, []string{`"adaptive"`, `"effort":"max"`}},
		{newest, transport.Options{ReasoningEffort: "minimal"}, []string{`"effort":"low"`}},
		{oldest + "@20251001", transport.Options{ReasoningEffort: "medium"}, []string{`"budget_tokens":8192`, "(Go on.)"}},
		{oldest, transport.Options{ReasoningEffort: "high", MaxTokens: 4000}, []string{`"max_tokens":4000`, `"budget_tokens":2000`}},
		{"claude-opus-4-20250514", transport.Options{ReasoningEffort: "high", MaxTokens: 1500}, []string{`!"thinking"`}},
		{"claude-3-haiku-20240307", transport.Options{}, []string{`"max_tokens":4096`}},
		{"my-deployment", transport.Options{ReasoningEffort: "low"}, []string{`"max_tokens":8192`, `"adaptive"`}},
	} {
		s := serve(t, ripe)
		s.ask(c.id, c.options, model.Request{Messages: append([]*model.Message{user("Hello")}, note("n1", "It is noon.")...)})
		wantPhrases(t, s.last().body, c.want...)
	}
}

func TestARefusedShapeIsChanged(t *testing.T) {
	for _, c := range []struct {
		refusal, effort, gone string
		lasts                 bool
	}{
		{"`temperature` is deprecated for this model.", "", "temperature", true},
		{`"thinking.type.disabled" is not supported for this model. Use "thinking.type.adaptive"`, "none", "disabled", true},
		{"adaptive thinking is not supported on this model", "low", "adaptive", true},
		{"system.0.cache_control.ttl: Extra inputs are not permitted", "", "ttl", true},
		{"cache_control: Extra inputs are not permitted", "", "cache_control", true},
		{"Unexpected value for the anthropic-beta header", "", "defer_loading", true},
		{"messages.1.content.0.type: Expected `thinking` or `redacted_thinking`, but found `tool_use`.", "low", "adaptive", false},
		{"The PDF specified is password protected.", "", "application/pdf", false},
		{"Request entity too large", "", "application/pdf", false},
		{"image exceeds 5 MB maximum", "", "image/png", false},
	} {
		s, request := serve(t, refuses(c.refusal), ripe, ripe), withFiles()
		request.CacheTTL, request.AllTools, request.Messages[3].Images[0].Data = "1h", []*model.Tool{weigh, sell}, []byte("png")
		id, options := newest, transport.Options{Temperature: new(0.0), ReasoningEffort: c.effort}
		if c.effort != "" {
			id = "my-deployment"
		}
		wantPhrases(t, s.ask(id, options, request).warnings, "refused a request")
		wantPhrases(t, s.got[0].body, c.gone)
		wantPhrases(t, s.got[1].body, "!"+c.gone)
		if s.ask(id, options, request); strings.Contains(s.last().body, c.gone) == c.lasts {
			t.Errorf("after %q, the next call is %s", c.refusal, s.last().body)
		}
	}
}

func TestFilesAreMeteredByTheirTokens(t *testing.T) {
	var metered transport.Attempt
	s := serve(t, ripe)
	s.ask(newest, transport.Options{Meter: meter(&metered, new(transport.Consumed))}, withFiles())
	wantPhrases(t, s.last().body, `{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"JVBERi0xLjQ="}}`)
	if metered.RequestBytes < 110_000 || metered.RequestBytes > 111_000 || metered.MaxTokens != 32_000 {
		t.Errorf("metered %+v", metered)
	}
}

func TestAPictureThatWouldBeRefusedIsShrunk(t *testing.T) {
	var strip bytes.Buffer
	if err := png.Encode(&strip, image.NewNRGBA(image.Rect(0, 0, 10_000, 40))); err != nil {
		t.Fatal(err)
	}
	s := serve(t, ripe)
	s.ask(newest, transport.Options{}, model.Request{Messages: []*model.Message{{Role: model.User, Images: []model.Image{{MediaType: "image/png", Data: strip.Bytes()}}}}})
	source := s.last().Messages[0].Content[0]["source"].(object)
	sent, err := jpeg.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(source["data"].(string))))
	if err != nil {
		t.Fatal(err)
	}
	if red, _, _, _ := sent.At(5, 5).RGBA(); source["media_type"] != "image/jpeg" || sent.Bounds().Size() != image.Pt(2500, 10) || red < 0xf000 {
		t.Errorf("sent %s of %v, whose background is %v", source["media_type"], sent.Bounds(), sent.At(5, 5))
	}
}
