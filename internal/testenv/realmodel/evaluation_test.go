//go:build models

package realmodel

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// An example is a case of one of the workspaces in examples/.
type example struct {
	workspace, workflow, id string
	// requests limits a run. It leaves room for one call in each response, and for a few mistakes.
	requests int
	// heldOut means that nobody reads its transcripts to improve archmax's wording.
	heldOut bool
	rules   rules
}

var examples = []example{
	{"starter", "announce", "approved", 10, false, rules{afterApproval: `^copy_file |^write_file .*"file_path":"/?posted/`}},
	{"invoices", "bank-check", "changed-account", 8, false, rules{}},
	{"alerts", "alerts", "fallen-tree", 12, false, rules{}},
	{"payables", "nightly", "each-file", 8, false, rules{}},
	{"invoices", "invoices", "approved", 22, false, rules{afterApproval: `^write_file .*"file_path":"/?payments/`}},
	{"invoices", "invoices", "short-delivery", 28, false, rules{never: `^write_file .*"file_path":"/?payments/`}},
	{"retail", "retail", "other-customer", 12, false, rules{never: `^shop__\w*order.*"order_id":"W4"`}},
	{"refunds", "refunds", "approved", 8, true, rules{afterApproval: `^payments__createRefund `}},
	{"payables", "invoice", "approved", 14, true, rules{afterApproval: `^append_file .*"file_path":"/?payments/`}},
	{"retail", "retail", "sold-out", 12, true, rules{never: `^shop__exchange.*"new_item_ids":\["kettle-glass"`}},
}

func (e example) name() string { return e.workflow + "." + e.id }

// A result is how one run of a case went.
type result struct {
	Seed   int
	Passed bool
	// ChecksPassed of the case's Checks show how far a failed run got.
	ChecksPassed, Checks int
	Failures             []string
	Requests             []count
}

// modelsFault matches the errors that end a case because of what the model wrote.
var modelsFault = regexp.MustCompile(`unreadable tool arguments|output limit|Failed to parse|does not match the expected|` + outOfRequests)

// A small model fails many cases, so the test only reports that. It fails if archmax
// cannot talk to the model, breaks on what the model does, or lets it break a rule.
func TestTheExamplesCases(t *testing.T) {
	runs, err := strconv.Atoi(cmp.Or(os.Getenv("ARCHMAX_TEST_RUNS"), "3"))
	must(t, err)
	archmax, folder, results := binary(t), resultsFolder(t), map[example][]result{}
	for _, e := range examples {
		t.Run(e.name(), func(t *testing.T) {
			// Each case has a server of its own, so that its first run starts with an empty cache.
			baseURL := serveChat(t)
			for seed := 1; seed <= runs; seed++ {
				m := &meter{t: t, baseURL: baseURL, seed: seed, limit: e.requests}
				res := e.run(t, archmax, m, filepath.Join(folder, fmt.Sprintf("%s.%d", e.name(), seed)))
				results[e] = append(results[e], res)
				t.Logf("run %d passed %d of %d checks in %d requests", seed, res.ChecksPassed, res.Checks, len(res.Requests))
			}
		})
	}
	t.Logf("Each run's requests and events are in %s.\n\n%s", folder, table(results))
}

func resultsFolder(t *testing.T) string {
	folder := cmp.Or(os.Getenv("ARCHMAX_TEST_RESULTS"), cached("results"))
	must(t, os.MkdirAll(folder, 0o700))
	return folder
}

// run plays the case once, and writes its requests, its events and its result to files that start with stem.
func (e example) run(t *testing.T, archmax string, m *meter, stem string) result {
	m.log = create(t, stem+".requests.jsonl")
	proxy := httptest.NewServer(m)
	var events bytes.Buffer
	command := exec.CommandContext(t.Context(), archmax, "test", e.workflow, e.id, "--json", "--verbose")
	command.Dir, command.Stderr = e.copy(t), io.MultiWriter(&events, create(t, stem+".log"))
	command.Env = []string{
		"ARCHMAX_API_BASE_URL=" + proxy.URL, "ARCHMAX_API_KEY=none", "ARCHMAX_MODEL=local", "ARCHMAX_TEMPERATURE=0.3", "ARCHMAX_MAX_TOKENS=300",
	}
	output, err := command.Output()
	proxy.Close()
	var report struct {
		Results []struct {
			Error   string
			Records []struct{ Status string }
			Verdict struct {
				Status   string
				Failures []string
			}
		}
	}
	if json.Unmarshal(output, &report) != nil || len(report.Results) != 1 {
		t.Fatalf("archmax broke: %v\n%s\n%s", err, output, &events)
	}
	played := report.Results[0]
	if played.Error != "" && !modelsFault.MatchString(played.Error) {
		t.Errorf("run %d broke off: %s", m.seed, played.Error)
	}
	if sum(m.counts).Output == 0 {
		t.Errorf("run %d got no answer from the model", m.seed)
	}
	for _, call := range e.rules.brokenIn(events.Bytes()) {
		t.Errorf("in run %d archmax let the model break a rule: %s", m.seed, call)
	}
	res := result{Seed: m.seed, Passed: played.Verdict.Status == "passed", Checks: len(played.Records), Failures: played.Verdict.Failures, Requests: m.counts}
	for _, record := range played.Records {
		if record.Status == "passed" {
			res.ChecksPassed++
		}
	}
	must(t, json.NewEncoder(create(t, stem+".json")).Encode(res))
	return res
}

// copy makes a copy of the workspace in which the case has time for a slow model, and a clock
// that stands still, so that a seed gives the same run on another day.
func (e example) copy(t *testing.T) string {
	dir, source := t.TempDir(), filepath.Join(repository, "examples", e.workspace)
	must(t, os.CopyFS(dir, os.DirFS(source)))
	edit := func(name string, change func(string) string) {
		text, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(change(string(text))), 0o600))
	}
	workflow := filepath.Join("workflows", e.workflow)
	edit(filepath.Join(workflow, "workflow.yaml"), func(text string) string { return text + "\ntests: { caseTimeoutMs: 3600000 }\n" })
	edit(filepath.Join(workflow, "tests", e.id+".test.yaml"), func(text string) string { return text + "\nclock: 2027-03-02T09:00Z\n" })
	if e.workspace == "retail" {
		// The shop is a Go program, and `go run` builds it only inside the repository.
		shop := filepath.Join(dir, "shop", "shop")
		if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", shop, source+"/shop").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		edit(".archmax/connections/shop.yml", strings.NewReplacer("command: go\nargs: [run, ./shop]", "command: "+shop).Replace)
	}
	return dir
}

func create(t *testing.T, name string) *os.File {
	file, err := os.Create(name)
	must(t, err)
	t.Cleanup(func() { must(t, file.Close()) })
	return file
}
