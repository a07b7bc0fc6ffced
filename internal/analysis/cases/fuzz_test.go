package cases

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/fstest"
	"unicode"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// Whatever loads must also run, fit the editors' schema and report in JSON.
func FuzzLoad(f *testing.F) {
	f.Add(everything)
	for _, mistake := range mistakes {
		f.Add(mistake[0])
	}
	files := fstest.MapFS{"workflows/pottery/workflow.yaml": {Data: []byte(pottery)}, testsDir + "fixtures/cones.csv": {}}
	s, schema := newSuite(files, must(engine.LoadWorkflow(files, "pottery"))), must(editorSchema().Resolve(nil))
	outcome := &engine.Outcome{
		Kind: engine.Failed, Exit: &session.Exit{Code: "cracked", Reason: "At the rim"},
		Variables:  map[string]session.Variable{"load": {Value: map[string]any{"pieces": []any{nil}}}},
		AuditTrail: []session.Step{{To: "intake", Kind: session.StepTrigger, Reason: "manual"}},
		Messages: []session.Message{{Role: model.Assistant, Text: "Glück \xff auf", ToolCalls: []model.ToolCall{
			{ID: "1", Name: "shelf", Args: json.RawMessage(`{"clay":["stoneware",1,{}]}`)},
		}}},
	}
	f.Fuzz(func(t *testing.T, text string) {
		c := s.parse(testsDir+"fuzz.test.yaml", text)
		for _, d := range c.findings {
			if !strings.HasPrefix(d.Code, "case.") || strings.ContainsFunc(d.Message, unicode.IsControl) || strings.Contains(d.Message, "%!") && !strings.Contains(text, "%") {
				t.Fatalf("a finding is unfit to show: %+v", d)
			}
		}
		if c.malformed {
			if c.problem() == nil {
				t.Fatal("the file is refused without a reason")
			}
			return
		}
		if document, fits := asJSON(text); fits && schema.Validate(document) != nil {
			t.Fatalf("the file loads, but the schema says: %v", schema.Validate(document))
		}
		var result Result
		for i, step := range c.steps {
			if step.assert == nil {
				continue
			}
			records := step.assert(t.Context(), &conversation{outcome: outcome})
			if len(records) == 0 {
				t.Fatalf("steps[%d] checks nothing", i)
			}
			result.add(c, i, records...)
		}
		result.conclude(nil)
		must(json.Marshal(result))
	})
}
