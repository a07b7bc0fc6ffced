package mcptools

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/spec/connection"

	"github.com/archmax/archmax/internal/runtime/engine"
)

func served(tools []engine.Tool) string {
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name+"@"+tool.Connection)
	}
	return strings.Join(names, " ")
}

// estate has the collection farm on two connections, and mill on one.
func estate(t *testing.T) (*Pool, map[string]*site) {
	sites, keys := map[string]*site{}, map[string]string{"annex": "collection: farm\n"}
	for _, slug := range []string{"annex", "farm", "mill"} {
		sites[slug] = listen(t, overHTTP(orchard(nil), nil))
		keys[slug] += sites[slug].keys()
	}
	return newPool(t, keys), sites
}

func TestOnlyServersThatMayBeCalledAreContacted(t *testing.T) {
	for state, want := range map[string]string{
		"tools: {allow: [read_file, farmer__echo], forbid: [mill__echo]}": "",
		"tools: {allow: [mill__echo]}":                                    "mill__echo@mill",
		"tools: {allow: [farm__echo]}":                                    "farm__echo@farm farm__echo@annex",
		"tools: {allow: [{tool: farm__echo, connection: annex}]}":         "farm__echo@annex",
		"before: [{script: hooks/check.js}]":                              "farm__echo@farm mill__echo@mill farm__echo@annex",
	} {
		pool, sites := estate(t)
		tools, err := pool.ToolsFor(t.Context(), workflowWith(t, state))
		if served(tools) != want || err != nil {
			t.Errorf("%s: got %q and %v", state, served(tools), err)
		}
		for slug, s := range sites {
			if contacted := s.requests.Load() > 0; contacted != strings.Contains(want, "@"+slug) {
				t.Errorf("%s: %s got %d requests", state, slug, s.requests.Load())
			}
		}
	}
}

func TestWorkflowsShareOneSessionUntilClose(t *testing.T) {
	server := orchard(nil)
	s := listen(t, overHTTP(server, nil))
	f := connectFarm(t, s.keys())
	before := s.requests.Load()
	if tools, err := f.ToolsFor(t.Context(), granting(t, "farm__echo")); len(tools) != 1 || err != nil || s.requests.Load() != before {
		t.Errorf("got %q and %v, after %d more requests", served(tools), err, s.requests.Load()-before)
	}
	f.Close()
	for session := range server.Sessions() {
		t.Errorf("session %s is still open", session.ID())
	}
	wantPhrases(t, f.call("echo", "{}"), "not sent", "closed")
}

func TestAServerThatIsDownLeavesTheOthers(t *testing.T) {
	pool, sites := estate(t)
	sites["farm"].become(status(http.StatusServiceUnavailable, "pruning"))
	for entries, want := range map[string]string{
		"farm__echo, mill__echo":                             "mill__echo@mill",
		"farm__other, {tool: farm__echo, connection: annex}": "farm__echo@annex",
	} {
		tools, err := pool.ToolsFor(t.Context(), granting(t, entries))
		if served(tools) != want {
			t.Errorf("%s: got %q", entries, served(tools))
		}
		wantPhrases(t, err, "connection 'farm'", "status 503: pruning", connection.File("farm"), "!mill")
	}
	sites["farm"].become(overHTTP(orchard(nil), nil))
	if _, err := pool.ToolsFor(t.Context(), granting(t, "farm__echo")); err != nil {
		t.Errorf("once it is back: %v", err)
	}
}

func TestMistakesInTheWorkspaceAreReported(t *testing.T) {
	s := listen(t, overHTTP(orchard(nil), nil))
	pool := newPool(t, map[string]string{"farm": s.keys(), "mill": "url: 7", "silo": s.keys() + "credential: other"})
	if tools, err := pool.ToolsFor(t.Context(), granting(t, "read_file")); tools != nil || err != nil {
		t.Errorf("a workflow without such tools got %v and %v", tools, err)
	}
	tools, err := pool.ToolsFor(t.Context(), granting(t, "farm__echo, silo__echo, {tool: farm__echo, connection: form}"))
	wantPhrases(t, fmt.Sprint(served(tools), err), "farm__echo@farm", "mill.yml:3:6: url must be", "connection 'silo' cannot be used: no such credential",
		"connection 'form', which does not serve it. Did you mean 'farm'?")
}
