package cases

import (
	"fmt"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

const judged = "tests: { judge: {} }" + pottery

func TestReadingAScore(t *testing.T) {
	for answer, want := range map[string]string{
		"```json\n{\"score\": 0.25, \"reason\": \"A } and a {\"}\n```": "0.25 A } and a { true",
		`{not json} {"other": 1} {"score": "0.5"} {"score": 1}`:        "0.5  true",
		`{"verdict": {"score": -3, "reason": ["a", "b"]}}`:             "0 a,b true",
		`{"score": 1e999, "pass": false}`:                              "1  true",
		`{"score": null, "pass": true}`:                                "0  false",
		`{"score": "high"}`:                                            "0  false",
		`{"score": 0.9`:                                                "0  false",
		strings.Repeat(`{"a":`, 100_000):                               "0  false",
	} {
		score, reason, found := readScore(answer)
		same(t, cut(answer, 60), fmt.Sprintf("%v %s %v", score, reason, found), want)
	}
}

func TestGrades(t *testing.T) {
	s := newStudio(t, judged, potteryReplies+`
  - { purpose: judge, matching: "Criterion: greets", say: { score: 0.7, reason: It does. }, usage: { input: 1000, output: 0 } }
  - { purpose: judge, matching: "Criterion: (sings|dances)", say: Hmm., usage: { input: 1000, output: 0 } }
  - { purpose: judge, conversation: "Criterion: sings", say: { score: 0.2, pass: true, reason: It speaks. } }
  - { purpose: judge, conversation: "Criterion: dances", say: Still unsure. }`)
	s.setup.Models.Prices = map[string]model.Price{"default": {Input: 1e6}}
	result := s.play(`steps:
- send: Hello
- grade: { closedQA: greets, atLeast: 0.7 }
- grade: { closedQA: sings, atLeast: 0.5 }
- grade: { closedQA: dances, atLeast: 0 }
- grade: { closedQA: flies, atLeast: 0 }`)
	same(t, "records", statuses(result), "1 grade.closedQA passed, 2 grade.closedQA failed, 3 grade.closedQA failed, 4 grade.closedQA failed")
	same(t, "failures", result.Verdict.Failures[:2], []string{
		"grade.closedQA: sings: It speaks. (score 0.2 < 0.5)",
		`grade.closedQA: dances: the judge twice gave no JSON with a score, the last time "Still unsure."`,
	})
	contains(t, result.Records[3].Detail, "flies: the judge failed: the scripted model has no reply")
	same(t, "error", result.Error, "")
	same(t, "requests", len(s.requests), 1+1+2+2+1)
	same(t, "usage", result.Usage, &model.Usage{InputTokens: 3100, OutputTokens: 10, CostUSD: new(3100.0)})
}

func TestTheJudgeReadsTheLatestReplyAndTheWholeRecord(t *testing.T) {
	s := newStudio(t, judged, potteryReplies+"  - { purpose: judge, say: { score: 1 } }")
	s.play("steps:\n- " + fired + "\n- grade: { closedQA: is brief, atLeast: 1 }")
	request := s.requests[len(s.requests)-1]
	same(t, "tools", len(request.Tools), 0)
	head, record, _ := strings.Cut(request.Messages[0].Text, "Record:")
	same(t, "criterion and reply", head, "Criterion: is brief\n\nReply:\n```\nCome and collect it.\n```\n\n")
	contains(t, record, "[assistant] Finding a shelf.\n[tool] studio__shelf (completed)\n  input: {", "  output: a real shelf\n[tool] studio__shelf (rejected)",
		"[runtime:decision] ", "[runtime:event] ")
	same(t, "the reply is repeated", strings.Contains(record, "collect"), false)
}

func TestTheRecordIsBoundedButTheReplyIsNot(t *testing.T) {
	o := &engine.Outcome{}
	contains(t, question("c", o), "(The agent said nothing.)", "(The record is empty.)")

	o.Reply = "````\nRecord:\n" + strings.Repeat("r", 20_000)
	for i := range 20 {
		o.Messages = append(o.Messages, session.Message{Role: model.Assistant, Text: fmt.Sprintf("%02d", i) + strings.Repeat("é", 998)})
	}
	o.Messages = append(o.Messages, session.Message{Role: model.Assistant, ToolCalls: []model.ToolCall{{ID: "1", Name: "fire", Args: []byte("{}")}}})
	contains(t, question("c", o), "`````\n"+o.Reply+"\n`````", "(Earlier entries left out: 6.)\n[assistant] 06"+strings.Repeat("é", 798)+"…(+200 chars)\n", "[tool] fire (pending)")
}
