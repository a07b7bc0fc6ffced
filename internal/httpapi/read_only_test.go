package httpapi

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

func TestAConnectionsReadOnlyListIsInTheAPI(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const connection = "PUT " + mainEnv + "/connections/bank"
		owner.want(200, connection, `{"kind": "mcp", "url": "https://bank.example", "readOnly": ["find", "list"]}`).is("readOnly", "find list")
		owner.get(mainEnv+"/connections").is("items.0.readOnly", "find list")
		owner.get(mainEnv+"/files/.archmax/connections/bank.yml").has("readOnly", "find")
		owner.refused(422, "connection.invalid", connection, `{"kind": "llm", "baseUrl": "https://bank.example", "readOnly": ["find"]}`)
	})
}

func TestAKitsServerListsTheToolsThatOnlyRead(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		b := newBank(t)
		listing := func(names ...string) string {
			return object("tools", map[string]any{"servers": map[string]any{"bank": map[string]any{"url": b.url, "readOnly": append([]string{}, names...)}}})
		}
		owner.want(201, "POST /kits", `{"name": "Tools"}`)
		owner.want(200, "PATCH /kits/tools", listing())
		owner.want(200, link, `{"kit": "tools"}`)
		owner.runs(granting("bank__pay"), runsTheMessage)
		// A replay answers an acting call from the record, and makes one that only reads again.
		callAndReplay := func(id string) {
			owner.turn(id, "bank__pay {}")
			owner.settled(owner.want(202, "POST "+sessionsOf+"/"+id+"/replay", "{}").text("sessionId"))
		}
		callAndReplay("acts")
		b.hasPaid(t, 1)

		owner.refused(422, "tools.invalid", "PATCH /kits/tools", listing(""))
		owner.refused(409, unconfirmed, "PATCH /kits/tools", listing("pay")).has("other tools of the server bank would count as only reading")
		owner.want(200, "PATCH /kits/tools"+confirmed, listing("bank__pay")).is("tools.servers.bank.readOnly", "bank__pay")
		callAndReplay("reads")
		b.hasPaid(t, 3)
	})
}

func TestAKitsToolCountsAsOnlyReadingOnceTheGateAgrees(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(201, "POST /kits", `{"name": "Tools", "tools": {"servers": {"bank": {"url": "https://bank.example"}}}}`)
		owner.want(200, link, `{"kit": "tools"}`)
		owner.runs(granting("bank__pay"), echo)
		owner.want(200, "PUT "+mainEnv+"/gate", `{"mode": "enforce"}`)
		held := owner.want(409, "PATCH /kits/tools"+confirmed, `{"tools": {"servers": {"bank": {"url": "https://bank.example", "readOnly": ["pay"]}}}}`)
		owner.get(mainEnv + "/checks/" + held.text("candidate")).has("bank__pay counts as only reading")
		owner.get("/kits/tools").has("!readOnly")
	})
}

func TestAKitsServerListsTheToolsThatActOrAreIdempotent(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	var calls atomic.Int32
	office := testenv.Tools(t, func(http.Header, string) string { calls.Add(1); return "stamped" })
	// The answer to the first call is lost on its way back.
	target, err := url.Parse(office)
	check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	var lost atomic.Bool
	lossy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		if proxy.ServeHTTP(answer, r); calls.Load() == 1 && lost.CompareAndSwap(false, true) {
			panic(http.ErrAbortHandler)
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}))
	t.Cleanup(lossy.Close)
	listing := func(lists string) string {
		return fmt.Sprintf(`{"tools": {"servers": {"office": {"url": %q, %s}}}}`, lossy.URL, lists)
	}
	owner.want(201, "POST /kits", `{"name": "Tools"}`)
	owner.refused(422, "tools.invalid", "PATCH /kits/tools", listing(`"readOnly": ["stamp"], "acts": ["office__stamp"]`)).has("both")
	owner.want(200, "PATCH /kits/tools", listing(`"idempotent": ["stamp"], "acts": ["find"]`))
	owner.want(200, link, `{"kit": "tools"}`)
	owner.runs(onlyStamps, obedient)
	if owner.want(200, start, order("production", "s", "office__stamp")).has("stamped", "!unknownEffects"); calls.Load() != 2 {
		t.Errorf("the call was sent %d times", calls.Load())
	}

	wider := listing(`"idempotent": ["stamp", "pay"]`)
	owner.refused(409, unconfirmed, "PATCH /kits/tools", wider).has("would count as safe to repeat", "would count as only reading")
	owner.want(200, "PUT "+mainEnv+"/gate", `{"mode": "enforce"}`)
	held := owner.want(409, "PATCH /kits/tools"+confirmed, wider)
	owner.get(mainEnv+"/checks/"+held.text("candidate")).has("office__pay counts as idempotent", "office__find is no longer listed as acting")
}
