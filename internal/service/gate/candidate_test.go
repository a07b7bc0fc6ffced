package gate_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func candidate(content string, authors ...string) gate.Candidate {
	return gate.Candidate{
		EnvironmentID: "main", Way: gate.ByPublish, Commit: git.BlobHash([]byte("commit of " + content)),
		Base: gate.Content{Tree: git.EmptyTree, KitID: "old-kit"}, Content: gate.Content{Tree: git.BlobHash([]byte(content)), KitID: "new-kit"},
		Authors: db.JSON[[]string]{V: authors}, CreatedAt: db.At(testdb.Start),
	}
}

func everyone(gate.Signature) (bool, error) { return true, nil }

func TestOnlyAnEnforcedGateThatAsksForApprovalHoldsAWidening(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		d.Do(func(tx *db.Tx) {
			want := gate.Gate{Mode: gate.Report, Checks: []string{gate.Validation, gate.Invariants, gate.Approval}, Sessions: 20}
			if got := testdb.Must(gate.Of(tx, "main")); !reflect.DeepEqual(got, want) {
				t.Errorf("the default is %+v, want %+v", got, want)
			}
			testdb.Must(gate.Gate{Mode: gate.Enforce}.Save(tx, "main"))
			testdb.Must(gate.Gate{Mode: gate.Report}.Save(tx, "reports"))
			testdb.Must(gate.Gate{Mode: gate.Enforce, Checks: []string{gate.Cases, gate.Validation, gate.Cases}}.Save(tx, "tests"))
			if got := testdb.Must(gate.Of(tx, "tests")).Checks; !slices.Equal(got, []string{gate.Validation, gate.Cases}) {
				t.Errorf("the checks are %q, want each once and in order", got)
			}
			if got := testdb.Must(gate.Reach{AgentID: testdb.Agent}.Guarded(tx)); !slices.Equal(got, []gate.Place{{AgentID: testdb.Agent, EnvironmentID: "main"}}) {
				t.Errorf("guarded: %+v", got)
			}
			if got := testdb.Must(gate.Reach{AgentID: "another"}.Guarded(tx)); got != nil {
				t.Errorf("another agent reaches %+v", got)
			}
		})
	}, "main", "reports", "tests")
}

func TestEachAuthorsWorkNeedsSomeoneElsesApproval(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		alone, shared := candidate("a", "ann"), candidate("b", "ann", "bob")
		d.Do(func(tx *db.Tx) {
			testdb.Check(alone.Save(tx))
			testdb.Check(shared.Save(tx))
		})
		d.Refuses("approval.own", func(tx *db.Tx) { testdb.Check(alone.Sign(tx, "ann", "")) })
		for i, step := range []struct {
			gate.Candidate
			by, reason string
			approved   bool
		}{
			{alone, "ann", "an override is no approval", false}, {alone, "bob", "", true},
			{shared, "ann", "", false}, {shared, "ann", "", false}, {shared, "bob", "", true},
		} {
			d.Pass(time.Second)
			d.Do(func(tx *db.Tx) {
				testdb.Check(step.Sign(tx, step.by, step.reason))
				if got := step.Approved(testdb.Must(step.Signatures(tx, everyone))); got != step.approved {
					t.Errorf("step %d: approved is %t", i, got)
				}
			})
		}
	}, "main")
}

func TestOnlyValidSignaturesAndTheLatestOverrideCount(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		c := candidate("a", "ann")
		d.Do(func(tx *db.Tx) { testdb.Check(c.Save(tx)) })
		for _, s := range []gate.Signature{{By: "bob", Reason: "first"}, {By: "cy", Reason: "second"}, {By: "gone", Reason: "third"}, {By: "gone"}} {
			d.Pass(time.Second)
			d.Do(func(tx *db.Tx) { testdb.Check(c.Sign(tx, s.By, s.Reason)) })
		}
		d.Do(func(tx *db.Tx) {
			got := testdb.Must(c.Signatures(tx, func(s gate.Signature) (bool, error) { return s.By != "gone", nil }))
			if c.Approved(got) || got.Override == nil || got.Override.By != "cy" {
				t.Errorf("got the approvals %+v and the override %+v", got.Approvals, got.Override)
			}
		})
	}, "main")
}

func TestAnyEditMakesANewCandidate(t *testing.T) {
	for what, edit := range map[string]func(*gate.Candidate){
		"environment":         func(c *gate.Candidate) { c.EnvironmentID = "staging" },
		"base files":          func(c *gate.Candidate) { c.Base.Tree = c.Commit },
		"base kit":            func(c *gate.Candidate) { c.Base.KitID = "" },
		"files":               func(c *gate.Candidate) { c.Content.Tree = c.Commit },
		"kit":                 func(c *gate.Candidate) { c.Content.KitID = "" },
		"surroundings before": func(c *gate.Candidate) { c.Before = "digest" },
		"surroundings after":  func(c *gate.Candidate) { c.After = "digest" },
	} {
		edited := candidate("a")
		if edit(&edited); edited.ID() == candidate("a").ID() {
			t.Errorf("changing the %s keeps the id", what)
		}
	}
}

func TestOnlyEditingTheDraftAddsAnAuthorToAKnownCandidate(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		d.Do(func(tx *db.Tx) {
			testdb.Check(candidate("a", "cy").Save(tx))
			for way, want := range map[string][]string{gate.ByPublish: {"bob", "cy"}, gate.ByPromote: {"bob", "cy"}, gate.ByPush: {"cy"}, gate.ByBranch: {"cy"}} {
				again := candidate("a", "bob")
				again.Way, again.Commit = way, git.Hash{}
				if got := testdb.Must(again.Known(tx)); !slices.Equal(got.Authors.V, want) || got.Way != way || got.Commit != candidate("a").Commit {
					t.Errorf("by %s: %+v", way, got)
				}
			}
		})
	}, "main")
}

func TestACandidateIsKeptWholeForItsLifetime(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		c := candidate("a", "ann")
		c.Source, c.SourceCommit, c.Surroundings = "staging", "abc", gate.Surroundings{Before: "1", After: "2", Widenings: "[]"}
		d.Do(func(tx *db.Tx) {
			testdb.Check(c.Save(tx))
			testdb.Check(c.Sign(tx, "bob", ""))
		})
		d.Pass(gate.Lifetime - time.Second)
		d.Do(func(tx *db.Tx) {
			testdb.Check(gate.Sweep(tx))
			if got := testdb.Must(gate.Open(tx, "main", c.Base)); !reflect.DeepEqual(got, []gate.Candidate{c}) {
				t.Errorf("got %+v, want %+v", got, c)
			}
			if got := testdb.Must(gate.Open(tx, "main", c.Content)); len(got) > 0 {
				t.Errorf("from another base: %+v", got)
			}
		})
		d.Pass(time.Second)
		d.Do(func(tx *db.Tx) {
			testdb.Check(gate.Sweep(tx))
			if c.Approved(testdb.Must(c.Signatures(tx, everyone))) {
				t.Error("its approval outlived it")
			}
		})
		d.Refuses("candidate.not_found", func(tx *db.Tx) { testdb.Must(gate.Find(tx, "main", c.ID())) })
	}, "main")
}
