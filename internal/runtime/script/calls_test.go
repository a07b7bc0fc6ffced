package script

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestTools(t *testing.T) {
	for source, want := range map[string]string{
		`await tools.echo()`: `→ {}`,
		`await tools.echo({ text: "${{kept}}", gone: undefined })`: `→ {"text":"${{kept}}"}`,
		`Object.keys(tools).join()`:                                `→ echo,jam`,
		`["openVault" in tools, "open_vault" in tools].join()`:     `→ true,true`,
		`await tools.jam().catch((error) => error.message)`:        `→ Tool 'jam' failed: paper stuck`,
		`await tools.openVault().catch((error) => error.ruleId)`:   `→ tool.forbidden`,
		`await tools.echo("text").catch((error) => error.message)`: `→ Tool 'echo' failed: its argument must be an object`,
		`await tools.echo({ n: 1n }).catch((error) => error.name)`: `→ Error`,
	} {
		wantText(t, Run(t.Context(), request(Agent, source)), want)
	}
}

func TestAMissingToolIsNamed(t *testing.T) {
	for source, phrase := range map[string]string{
		`await tools.refund({ id: await tools.echo() })`:                       "'refund' is not a tool here",
		`try { await tools["shop__pay"]() } catch (e) { console.log(e) }`:      "'shop__pay' is not a tool here",
		`[typeof tools.refund, "refund" in tools, String(await tools)].join()`: "undefined,false,[object Object]",
	} {
		if got := Run(t.Context(), request(Agent, source)).Text(); !strings.Contains(got, phrase) {
			t.Errorf("%s gave %s", source, got)
		}
	}
}

func TestToolKeys(t *testing.T) {
	for name, want := range map[string]string{"read_file": "readFile", "archmax_workflow_soil-test": "archmaxWorkflowSoilTest", "crm__find": "crm_Find", "step_2": "step_2"} {
		if got := camelCase(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestCallsRunAtOnce(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(3)
	r := request(Agent, `(await Promise.all([1, 2, 3].map((n) => tools.echo({ n })))).join()`)
	r.Start = func(_ context.Context, _ string, args map[string]any) func() (string, error) {
		return func() (string, error) {
			arrived.Done()
			arrived.Wait()
			return fmt.Sprint(args["n"]), nil
		}
	}
	wantText(t, Run(t.Context(), r), "→ 1,2,3")
}

func TestVerdicts(t *testing.T) {
	for source, want := range map[string]string{
		``:                                      `{ok ok false} <nil>`,
		`true`:                                  `{ok ok true} <nil>`,
		`false`:                                 `{veto precondition not met true} <nil>`,
		`veto(" ")`:                             `{veto vetoed by hook true} <nil>`,
		`({ verdict: "correct", reason: "x" })`: `{correct x true} <nil>`,
		`defineHook(({ phase }) => ok(phase))`:  `{ok after true} <nil>`,
		`export default async ({ toolCalls }) => correct((await toolCalls({ last: 1 }))[0].last)`: `{correct 1 true} <nil>`,
		`({ ok: "private" })`: `{  false} TypeError: the hook returned an object with the keys ok; return ok(), veto(reason) or correct(reason)`,
		`export default 3`:    `{  false} TypeError: the default export must be a function`,
	} {
		r := request(Hook, source)
		r.Input = []byte(`{"phase":"after"}`)
		r.ToolCalls = func(filter map[string]any) (json.RawMessage, error) { return json.Marshal([]any{filter}) }
		if got := fmt.Sprint(Run(t.Context(), r).Verdict()); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}
