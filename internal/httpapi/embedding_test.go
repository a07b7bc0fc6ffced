package httpapi

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

const (
	embedding     = tools + "/embedding"
	moneyQuestion = "Can I get my money back?"
)

// An embedder is a scripted embedding model that remembers what it has embedded.
type embedder struct {
	url    string
	mu     sync.Mutex
	texts  []string
	refuse func(testenv.EmbeddingCall) (int, string)
}

func newEmbedder(t *testing.T) *embedder {
	e := &embedder{}
	server := httptest.NewServer(testenv.Embeddings([]string{"refund money", "parcel delivery", "hours"}, func(call testenv.EmbeddingCall) (int, string) {
		e.mu.Lock()
		defer e.mu.Unlock()
		if key := call.Request.Header.Get("Authorization"); key != "Bearer key-"+secretMark {
			return 401, "Unknown key: " + key
		}
		if e.refuse != nil {
			if status, body := e.refuse(call); status != 0 {
				return status, body
			}
		}
		e.texts = append(e.texts, call.Input...)
		return 0, ""
	}))
	t.Cleanup(server.Close)
	e.url = server.URL + "/v1"
	return e
}

func (e *embedder) refuses(how func(testenv.EmbeddingCall) (int, string)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.refuse = how
}

// taken returns the texts since the last call.
func (e *embedder) taken() (texts []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	texts, e.texts = e.texts, nil
	return texts
}

func (e *embedder) settings(model string) string {
	return object("baseUrl", e.url, "model", model, "rate", 1000, "key", "key-"+secretMark)
}

func (u *user) addHandbook() {
	u.want(201, "POST /kits", `{"name": "Tools"}`)
	u.want(200, "PUT "+tools+"/knowledge/refunds.md", "Refunds are paid within 30 days.")
	u.want(200, "PUT "+tools+"/knowledge/shipping.md", "A parcel can take a week. PO-311 is late.")
	u.want(200, "PUT "+tools+"/knowledge/shop.md", "Our hours are nine to five.")
}

func (u *user) embedded() answer {
	u.world.t.Helper()
	u.world.untilNone("kit_embeddings WHERE run <> ''")
	return u.get(embedding)
}

func TestAQuestionFindsAPassageByItsMeaning(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		model := newEmbedder(t)
		owner.addHandbook()
		owner.search(moneyQuestion).is("items.*.path", "shipping.md")
		owner.refused(404, "embedding.not_found", "GET "+embedding)
		owner.want(200, "PUT "+embedding, model.settings("small"))
		owner.embedded().is("hasKey", "true", "embedded", "3", "passages", "3", "spend.calls+inputTokens+usd", "1:30:0.03")
		owner.search(moneyQuestion).is("items.0.path", "refunds.md", "items.1.path", "shipping.md", "note", "")
		owner.search("PO-311").is("items.0.path", "shipping.md")
		owner.get("/spend?by=agent").is("items.*.key+calls+usd", "kit tools:3:0.05")
		owner.invite("viewer@example.com", "viewer").get("/spend").is("items", "")

		// Only what is new is embedded: not the same document again, nor the same model with another rate.
		model.taken()
		owner.want(200, "PUT "+tools+"/knowledge/refunds.md", "Refunds are paid within 30 days.")
		owner.want(200, "PUT "+tools+"/knowledge/shop.md", "Delivery is free.")
		owner.embedded()
		owner.want(200, "PUT "+embedding, object("baseUrl", model.url+"/embeddings/")).is("model", "small", "rate", "1000")
		owner.want(200, "PUT "+embedding, `{"rate": null}`)
		owner.embedded().is("embedded", "3", "hasKey", "true", "baseUrl", model.url, "rate", "")
		if texts := model.taken(); !slices.Equal(texts, []string{"Delivery is free."}) {
			t.Errorf("the model was sent %q", texts)
		}
		owner.search(moneyQuestion).is("items.0.path", "refunds.md")

		// A change of model outlasts an outage, and a restore that has no jobs.
		model.refuses(func(testenv.EmbeddingCall) (int, string) { return 503, "Down for repairs" })
		owner.search("parcel").is("items.*.path", "shipping.md").has("went by words alone", "Down for repairs")
		owner.want(200, "PUT "+embedding, model.settings("large")).is("embedded", "0")
		owner.world.untilNone("kit_embeddings WHERE failure = ''")
		owner.get(embedding).has("Down for repairs")
		owner.search(moneyQuestion).is("items.*.path", "shipping.md").has("Down for repairs")
		model.refuses(nil)
		owner.world.restartWithoutJobs()
		owner.embedded().is("embedded", "3", "error", "")
		owner.search(moneyQuestion).is("items.0.path", "refunds.md")

		owner.want(204, "DELETE "+embedding)
		owner.search(moneyQuestion).is("items.*.path", "shipping.md", "note", "")
		owner.want(204, "DELETE "+tools)
		if left := owner.world.count("knowledge_vectors"); left > 0 {
			t.Errorf("%d vectors outlived the kit", left)
		}
	})
}

func TestTheKeyAndTheVectorsOutlastANewMasterKeyAndAMoveToPostgres(t *testing.T) {
	t.Parallel()
	owner, model := newWorld(t, "", withMasterKey).withAgent(), newEmbedder(t)
	owner.addHandbook()
	owner.want(200, "PUT "+embedding, model.settings("small"))
	owner.embedded()
	model.taken()
	next := strings.Repeat("another key ", 4)
	_, err := owner.world.app.RotateKey(t.Context(), next)
	check(t, err)
	owner.world.config.MasterKey = next

	moved := newWorld(t, testenv.Postgres(t), func(w *world) { w.config.MasterKey = next }, restoredFrom(owner.world.backUp())).user(owner.key)
	moved.search(moneyQuestion).is("items.0.path", "refunds.md", "note", "")
	moved.get(embedding).is("spend.calls", "2")
	if texts := model.taken(); !slices.Equal(texts, []string{moneyQuestion}) {
		t.Errorf("the model was sent %q", texts)
	}
}

func TestAModelsLimitsDoNotHoldUpTheDocuments(t *testing.T) {
	t.Parallel()
	owner, model := newWorld(t, "").withAgent(), newEmbedder(t)
	owner.addHandbook()
	model.refuses(func(call testenv.EmbeddingCall) (int, string) {
		switch {
		case call.Model != "small":
			return 404, "No such model"
		case len(call.Input) > 10:
			return 400, "Too many texts"
		case slices.ContainsFunc(call.Input, func(text string) bool { return len(text) > 400 }):
			return 500, "input is too large to process"
		case slices.Contains(call.Input, "Forbidden."):
			return 400, "Flagged"
		}
		return 0, ""
	})
	var sections string
	for i := range 40 {
		sections += fmt.Sprintf("# Section %d\n\n%s\n\n", i, strings.Repeat("Filler. ", 12))
	}
	owner.want(200, "PUT "+tools+"/knowledge/many.md", sections)
	owner.want(200, "PUT "+tools+"/knowledge/refunds.md", strings.Repeat("Füller. ", 150)+"Refunds are paid.")
	owner.want(200, "PUT "+tools+"/knowledge/flagged.md", "Forbidden.")

	owner.want(200, "PUT "+embedding, model.settings("smal"))
	owner.world.untilNone("kit_embeddings WHERE failure = ''")
	owner.get(embedding).is("embedded", "0").has("No such model")
	owner.want(200, "PUT "+embedding, model.settings("small"))
	owner.embedded().is("embedded", "44", "passages", "44", "error", "")
	owner.search(moneyQuestion).is("items.0.path", "refunds.md")
	owner.search("forbidden").is("items.0.path", "flagged.md")

	model.refuses(func(testenv.EmbeddingCall) (int, string) { return 200, `{"data": [{"embedding": [1, 2]}]}` })
	owner.search("parcel").is("items.*.path", "shipping.md").has("serves another model")
}

func TestAnEmbeddingModelsKeyAndAddressAreGuarded(t *testing.T) {
	t.Parallel()
	const try = "POST " + embedding + "/test"
	owner, model, other := newWorld(t, "").withAgent(), newEmbedder(t), newEmbedder(t)
	owner.addHandbook()
	owner.want(200, try, model.settings("small")).is("dimensions", "4", "error", "")
	owner.want(200, try, object("baseUrl", model.url, "model", "small", "key", "wrong-"+secretMark)).has("status 401", "[hidden]")
	for _, address := range []string{"", "script:x", "https://user:" + secretMark + "@a.example", "https://a.example/v1?key=" + secretMark} {
		owner.refused(422, "embedding.invalid", "PUT "+embedding, object("baseUrl", address, "model", "small"))
	}
	for answer, says := range map[string]string{"<html>": "check the base URL", `{"data": []}`: "one vector for each text", `{"error": "Busy"}`: "Busy"} {
		other.refuses(func(testenv.EmbeddingCall) (int, string) { return 200, answer })
		owner.want(200, try, other.settings("small")).has(says)
	}

	owner.want(200, link, `{"kit": "tools"}`)
	owner.want(200, "PUT "+mainEnv+"/gate", `{"mode": "enforce"}`)
	held := owner.heldAt("billing/main", "PUT "+embedding, model.settings("small"))
	owner.invite("second@example.com", "maintainer").want(200, "POST "+held+"/approve").is("way", "kit-edit").has("sent to an embedding model")
	owner.want(200, "PUT "+embedding, model.settings("small"))
	owner.embedded()
	owner.want(200, try, object("baseUrl", model.url, "model", "large")).is("dimensions", "4")
	for _, call := range []string{try, "PUT " + embedding} {
		owner.refused(422, "embedding.key_needed", call, object("baseUrl", other.url, "model", "small"))
	}
	if found := entriesWith(t, owner.world.backUp(), "key-"+secretMark); len(found) > 0 {
		t.Errorf("the key is readable in %v", found)
	}

	owner.world.config.AllowPrivateNetwork = false
	owner.world.restart()
	model.taken()
	owner.search("parcel").is("items.*.path", "shipping.md").has("went by words alone")
	if texts := model.taken(); len(texts) > 0 {
		t.Errorf("a private address was sent %q", texts)
	}
}

func TestAnAgentsSearchIsChargedToItsWorkflowAndSeesOnlyOpenDocuments(t *testing.T) {
	t.Parallel()
	owner, model := newWorld(t, "").withAgent(), newEmbedder(t)
	owner.addHandbook()
	owner.want(200, "PUT "+tools+"/knowledge/closed/margins.md", "Each refund costs us plenty.")
	owner.want(200, link, `{"kit": "tools"}`)
	owner.runs(strings.Replace(granting(`{ tool: search_knowledge, paths: ["knowledge/*.md"] }`), "tools:", "mounts: { allow: [knowledge] }, tools:", 1),
		inOrder(use("search_knowledge", "query", moneyQuestion)))
	owner.want(200, start, message("production", "before"))
	owner.get(sessionsOf + "/before").has("!30 days")
	owner.want(200, "PUT "+embedding, model.settings("vectors"))
	owner.embedded()
	owner.want(200, start, message("production", "after"))
	owner.get(sessionsOf+"/after").has("30 days", "!plenty", "!Only keywords")
	owner.get(mainEnv+"/spend?by=model").is("items.1.key+calls+inputTokens+usd", "vectors:1:10:0.01")

	// The cap has room for the agent's calls, but not for the most that the query could cost.
	owner.want(200, capWork, `{"period": "session", "usd": 0.07}`)
	owner.want(200, start, message("production", "capped")).is("status", "completed")
	owner.get(sessionsOf+"/capped").has("Only keywords", "!30 days")
}
