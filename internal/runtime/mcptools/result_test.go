package mcptools

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
)

func TestResultsBecomeText(t *testing.T) {
	s := listen(t, overHTTP(orchard(nil), nil))
	f := connectFarm(t, s.keys())
	blocks := func(list string) string { return `{"content":[` + list + `]}` }
	for result, want := range map[string]string{
		`{}`: "",
		blocks(`{"type":"text","text":"Ripe."},{"type":"text","text":"Pick."}`):                                    "Ripe.\nPick.",
		blocks(`{"type":"image","mimeType":"image/png","data":"cGVhcg=="},{"type":"audio","data":""}`):             "[image, image/png, 4 B, not shown]\n[audio, 0 B, not shown]",
		blocks(`{"type":"resource_link","uri":"farm://2","name":"Row 2","description":"Pears"}`):                   "[link farm://2, Row 2] Pears",
		blocks(`{"type":"resource","resource":{"uri":"farm://2","text":"Pears"}}`):                                 "[resource farm://2]\nPears",
		blocks(`{"type":"resource","resource":{"uri":"farm://2","mimeType":"text/csv","blob":"cGVhcg=="}}`):        "[resource farm://2, text/csv]\npear",
		blocks(`{"type":"resource","resource":{"uri":"farm://2","mimeType":"application/pdf","blob":"cGVhcg=="}}`): "[resource farm://2, application/pdf, 4 B, not shown]",
		blocks(`{"type":"scent"},{"type":"resource"},null`):                                                        "[scent, not shown]\n[resource, not shown]\n[content, not shown]",
		`{"content":[],"structuredContent":{"crate":9007199254740993}}`:                                            `{"crate":9007199254740993}`,
		`{"content":[{"type":"text","text":"7 crates"}],"structuredContent":{"crates":7}}`:                         "7 crates\n{\"crates\":7}",
		`{"content":[{"type":"text","text":"{\"b\": 1, \"a\": 2}"}],"structuredContent":{"a":2,"b":1}}`:            `{"b": 1, "a": 2}`,
		`{"content":[{"type":"text","text":"Ripe."}],"structuredContent":{"result":"Ripe."}}`:                      "Ripe.",
		`{"content":[{"type":"text","text":"1"},{"type":"text","text":"2"}],"structuredContent":{"result":[1,2]}}`: "1\n2",
		`{"content":[{"type":"image","data":"R0lGODlh"}],"structuredContent":{"photo":"R0lGODlh"}}`:                "data:image/gif;base64,R0lGODlh\n{\"photo\":\"[base64, left out]\"}",
		`{"isError":true,"content":[{"type":"text","text":"No such row."}]}`:                                       "Error: No such row.",
		`{"isError":true}`: "Error: the tool failed and gave no reason",
		`{"resultType":"input_required","inputRequests":{},"requestState":"again"}`: "Error: the tool did not finish: it asks for more input, which archmax cannot give",
	} {
		s.become(answers(result))
		before := s.requests.Load()
		if got := f.call("echo", "{}"); got != want || s.requests.Load() != before+1 {
			t.Errorf("%s\ngot %q after %d requests", result, got, s.requests.Load()-before)
		}
	}
	s.become(answers(`{"content":"Ripe."}`))
	wantPhrases(t, f.call("echo", "{}"), "malformed", "effect is unknown")
}

func TestAnEchoedCredentialIsHidden(t *testing.T) {
	s := listen(t, overHTTP(orchard(nil), nil))
	f := connectFarm(t, s.keys()+"credential: farm-token")
	inJSON := string(value.JSON(testSecret))
	for _, echo := range []string{
		testSecret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), strings.ReplaceAll(inJSON, "&", `\u0026`),
		url.QueryEscape(testSecret), base64.StdEncoding.EncodeToString([]byte(testSecret)),
	} {
		failure := says(echo)
		failure.IsError = true
		for _, result := range []*mcp.CallToolResult{says(echo), failure} {
			s.become(answers(string(value.JSON(result))))
			wantPhrases(t, f.call("echo", "{}"), "[hidden]", "!7731")
		}
		s.become(status(500, strings.Repeat("x", 800-len(echo))+echo))
		wantPhrases(t, f.call("echo", "{}"), "status 500", "!xpe", `!x"pe`, "!xcG")
	}
	s.become(answers(`{"structuredContent":{"key":"\u0070e\/ar\u0026\"7731"}}`))
	wantPhrases(t, f.call("echo", "{}"), `{"key":"[hidden]"}`)

	var hidden toolhttp.Secrets
	hidden.Add("Basic b3BzOnB3", "x")
	if got := hidden.Hide("got b3BzOnB3 box"); got != "got [hidden] box" {
		t.Error(got)
	}
}
