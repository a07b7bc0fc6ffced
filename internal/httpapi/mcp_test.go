package httpapi

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	endpointQuoteFile = "workflows/quote/workflow.yaml"
	endpointQuote     = `
states:
  work:
    triggers:
      manual:
      ask:
        type: mcp
        description: Quotes a repair.
        requires: [{ name: part, type: integer, minimum: 1 }]
        returns: [{ name: price, type: integer }]
    instructions: Set the price.
    transitions: [{ to: sign-off, description: It is dear. }]
  sign-off:
    type: human
    instructions: Is it right?
    transitions: [{ to: confirm, description: Send it }]
  confirm: { instructions: Tell the price. }
`
)

func (m *endpointModel) setsPrice(price string) {
	m.calls("archmax_set_variables", `{"variables": {"price": `+price+`}}`)
}

// endpointRPC sends a message without a client.
func endpointRPC(u *user, status int, env, message string, headers ...string) answer {
	u.t.Helper()
	return u.want(status, "POST "+env+"/mcp", append([]string{message, "Content-Type", jsonType, "Accept", jsonType + ", " + eventsType}, headers...)...)
}

func endpointCall(u *user, env, tool, arguments string, headers ...string) answer {
	u.t.Helper()
	return endpointRPC(u, 200, env, fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, tool, arguments), headers...)
}

func TestMCPClientListsAndCallsAWorkflow(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		model := endpointModelFor(t, owner)
		commit := owner.publish(mainEnv, endpointQuoteFile, endpointQuote)
		owner.save(mainEnv, endpointQuoteFile, strings.Replace(endpointQuote, "Quotes a repair.", "Only in the draft.", 1))
		client := endpointClientFor(t, owner, "mcp.js", mainEnv+"/mcp")
		client.listTools().is("tools.*.name", "get-outcome quote_ask", "tools.1.description", "Quotes a repair.",
			"tools.1.inputSchema.properties.part.type+minimum", "integer:1", "tools.1.outputSchema.properties.returns.required", "price")

		model.setsPrice("40")
		model.says("Forty euros.")
		done := client.callTool("quote_ask", `{"part": 7}`).has("!isError").
			is("structuredContent.status+reply", "completed:Forty euros.", "structuredContent.returns.price", "40")
		answer{t: t, body: done.text("content.0.text")}.is("returns.price", "40")
		owner.get(mainEnv+"/sessions/"+done.text("structuredContent.sessionId")).is("mode", "production", "commit", commit)

		client.callTool("quote_ask", `{"part": 0}`).is("isError", "true", "structuredContent.status", "rejected").has("'part'")
		model.calls("archmax_raise", `{"code": "sold-out", "reason": "Nobody makes it."}`)
		client.callTool("quote_ask", `{"part": 8}`).is("isError", "true", "structuredContent.status+code+reason", "failed:sold-out:Nobody makes it.")
		client.callTool("quote_manual", `{}`).has("thrown", "unknown tool")
	})
}

func TestMCPClientReadsTheOutcomeOfAPark(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		model := endpointModelFor(t, owner)
		owner.publish(mainEnv, endpointQuoteFile, endpointQuote)
		owner.fork("staging", "main")
		client := endpointClientFor(t, owner, "mcp.js", mainEnv+"/mcp")
		client.listTools() // from which it learns to check the results

		model.setsPrice("900")
		model.calls("archmax_advance", `{"to": "sign-off", "reason": "It is dear."}`)
		model.says("I must ask.")
		id := client.callTool("quote_ask", `{"part": 7}`).has("!isError", "!returns").
			is("structuredContent.status", "parked", "structuredContent.pending.state", "sign-off").text("structuredContent.sessionId")
		session := object("sessionId", id)
		client.callTool(outcomeTool, session).is("structuredContent.status", "parked")
		endpointCall(owner, staging, outcomeTool, session).is("result.isError", "true").has("There is no session")

		// The returns are those of the session's own version.
		owner.publish(mainEnv, endpointQuoteFile, strings.Replace(endpointQuote, "name: price", "name: cost", 1))
		model.says("Nine hundred.")
		owner.want(202, "POST "+mainEnv+"/sessions/"+id+"/decide", `{"to": "confirm"}`)
		client.callTool(outcomeTool, session).is("structuredContent.status+reply", "completed:Nine hundred.", "structuredContent.returns.price", "900")
	})
}

// An endpointProxy sends a key, and a public name as the host, as a proxy on the server's machine would.
type endpointProxy struct{ key string }

func (p endpointProxy) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Host = "archmax.example.com"
	r.Header.Set("Authorization", "Bearer "+p.key)
	return http.DefaultTransport.RoundTrip(r)
}

func TestMCPServesTheNewestRevisionBehindAProxy(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	model := endpointModelFor(t, owner)
	owner.publish(mainEnv, endpointQuoteFile, endpointQuote)
	client, err := mcp.NewClient(&mcp.Implementation{Name: "tests", Version: "1"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{
		Endpoint: owner.world.url + apiPrefix + mainEnv + "/mcp", HTTPClient: &http.Client{Transport: endpointProxy{owner.key}},
	}, nil)
	check(t, err)
	defer client.Close()
	listed, err := client.ListTools(t.Context(), nil)
	check(t, err)
	model.setsPrice("40")
	model.says("Forty.")
	called, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "quote_ask", Arguments: map[string]any{"part": 7}})
	check(t, err)
	answer{t: t, body: object("server", client.InitializeResult(), "listed", listed, "called", called)}.
		is("server.protocolVersion", "2026-07-28", "listed.cacheScope", "private", "called.structuredContent.returns.price", "40")
}

func TestMCPReturnsOutlastAWait(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	model := endpointModelFor(t, owner)
	owner.publish(mainEnv, endpointQuoteFile, endpointQuote)
	model.begins("I have asked the maker.")
	model.calls("archmax_wait", `{"reason": "The maker's answer."}`)
	id := endpointCall(owner, mainEnv, "quote_ask", `{"part": 7}`).is("result.structuredContent.status", "parked").text("result.structuredContent.sessionId")
	model.setsPrice("12")
	model.says("Twelve.")
	owner.want(202, "POST "+mainEnv+"/sessions/"+id+"/deliver", `{"trigger": "answered"}`)
	endpointCall(owner, mainEnv, outcomeTool, object("sessionId", id)).is("result.structuredContent.returns.price", "12")
}

func TestMCPCallThatRunsLongGivesItsSession(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	model := endpointModelFor(t, owner)
	owner.publish(mainEnv, endpointQuoteFile, endpointQuote)
	owner.world.server.toolWait = time.Millisecond
	id := endpointCall(owner, mainEnv, "quote_ask", `{"part": 7}`).has("!isError").is("result.structuredContent.status", "running").text("result.structuredContent.sessionId")

	owner.world.server.toolWait = defaultToolWait
	model.setsPrice("40")
	model.says("Forty.")
	endpointCall(owner, mainEnv, outcomeTool, object("sessionId", id)).is("result.structuredContent.status+reply", "completed:Forty.")
}

func TestMCPKeepsEveryDigitAndFiresOnceForAKey(t *testing.T) {
	const big = "12345678901234567891"
	owner := newWorld(t, "").withAgent()
	model := endpointModelFor(t, owner)
	owner.publish(mainEnv, endpointQuoteFile, endpointQuote)
	model.setsPrice(big)
	model.says("Dear.")
	first := endpointCall(owner, mainEnv, "quote_ask", `{"part": `+big+`}`, "Idempotency-Key", "once").has(`"price":` + big)
	owner.get(mainEnv + "/sessions/" + first.text("result.structuredContent.sessionId")).has(`"part":` + big)
	endpointCall(owner, mainEnv, "quote_ask", `{"part": 1}`, "Idempotency-Key", "once").equals(first.body)
}

func TestMCPOffersWhatACallWouldFire(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	model := endpointModelFor(t, owner)
	offers := func(names string) {
		t.Helper()
		endpointRPC(owner, 200, mainEnv, `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`).is("result.tools.*.name", names)
	}
	owner.save(mainEnv, endpointQuoteFile, endpointQuote)
	offers("get-outcome")

	owner.want(200, "POST "+mainEnv+"/triggers/quote/ask/listen")
	offers("get-outcome quote_ask")
	model.setsPrice("40")
	model.says("Forty.")
	id := endpointCall(owner, mainEnv, "quote_ask", `{"part": 7}`).is("result.structuredContent.returns.price", "40").text("result.structuredContent.sessionId")
	owner.get(mainEnv+"/sessions/"+id).is("mode", "testing")
	offers("get-outcome")

	owner.publish(mainEnv)
	offers("get-outcome quote_ask")
	owner.publish(mainEnv, endpointQuoteFile, "disabled: true"+endpointQuote)
	offers("get-outcome")
}

func TestMCPRefusals(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const call = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "quote_ask", "arguments": {"part": 7}}}`
		owner.publish(mainEnv, endpointQuoteFile, endpointQuote)
		owner.refused(405, "route.method", "GET "+mainEnv+"/mcp", call)
		owner.want(415, "POST "+mainEnv+"/mcp", call)
		endpointRPC(owner.world.user(""), 401, mainEnv, call)
		endpointRPC(owner, 404, staging, call).is("code", "environment.not_found")
		endpointRPC(owner, 422, mainEnv, call[:20]).is("code", "input.malformed")
		endpointRPC(owner, 422, mainEnv, "["+call+"]").is("code", "input.invalid")
		endpointRPC(owner, 400, mainEnv, "{}")
		endpointRPC(owner, 413, mainEnv, call+strings.Repeat(" ", maxFieldsBytes)).is("code", "limit.exceeded")
		endpointCall(owner, mainEnv, "quote_ask", `[7]`).is("result.isError", "true").has("must be a JSON object")
		endpointCall(owner, mainEnv, outcomeTool, `null`).is("result.isError", "true").has("sessionId must be")
		endpointCall(owner, mainEnv, outcomeTool, `{"sessionId": "a\u0000"}`).is("result.isError", "true").has("There is no session")
		owner.get(mainEnv+"/sessions").is("items", "")
	})
}

func TestMCPTakesNoOriginButThePublicOne(t *testing.T) {
	t.Parallel()
	const list, public = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`, "https://archmax.example.com"
	owner := newWorld(t, "").withAgent()
	// To a page that rebinds its name, the host that it asks is its own origin.
	for _, origin := range []string{public, "null", owner.world.url} {
		endpointRPC(owner, 403, mainEnv, list, "Origin", origin).is("code", "access.cross_site")
	}
	owner.world.options.PublicURL = public
	owner.world.restart()
	endpointRPC(owner, 200, mainEnv, list, "Origin", public).has(outcomeTool)
	endpointRPC(owner, 403, mainEnv, list, "Origin", "https://shop.example.com")
}

func TestMCPToolNames(t *testing.T) {
	long, odd := strings.Repeat("a", 70), toolName("shop", "new order")
	if odd != "shop_new-order__ede9984f98cb" { // clients keep names, so a release must not change them
		t.Errorf("the name is %s", odd)
	}
	valid, taken := regexp.MustCompile(`^[\w-]{1,64}$`), map[string]bool{outcomeTool: true}
	for _, pair := range [][2]string{
		{"get", "outcome"}, {"shop", "new order"}, {"shop", "new-order"}, {"shop", "new.order"}, {"shop", "new_order"}, {"shop_new", "order"},
		{"shop", strings.TrimPrefix(odd, "shop_")}, {"shop", "größe"}, {"shop", long + "1"}, {"shop", long + "2"}, {long, "a"}, {long, "b"},
	} {
		name := toolName(pair[0], pair[1])
		if !valid.MatchString(name) || taken[name] {
			t.Errorf("%q gets the name %q", pair, name)
		}
		taken[name] = true
	}
}
