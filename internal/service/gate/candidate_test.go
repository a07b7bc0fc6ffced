package gate

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/testenv"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

func TestMain(m *testing.M) { testenv.RunAndCheckLeaks(m) }

func candidate(content string, authors ...string) Candidate {
	return Candidate{
		EnvironmentID: "main", Way: ByPublish, Commit: git.BlobHash([]byte("commit of " + content)),
		Base: Content{Tree: git.EmptyTree, KitID: "old-kit"}, Content: Content{Tree: git.BlobHash([]byte(content)), KitID: "new-kit"},
		Authors: db.JSON[[]string]{V: authors}, CreatedAt: db.At(testdb.Start),
	}
}

func everyone(Signature) (bool, error) { return true, nil }

func TestOnlyAnEnforcedGateThatAsksForApprovalHoldsAWidening(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		d.Do(func(tx *db.Tx) {
			want := Gate{Mode: Report, Checks: []string{Validation, Invariants, Approval}, Sessions: 20}
			if got := testdb.Must(gateOf(tx, "main")); !reflect.DeepEqual(got, want) {
				t.Errorf("the default is %+v, want %+v", got, want)
			}
			testdb.Check(Gate{Mode: Enforce}.save(tx, "main"))
			testdb.Check(Gate{Mode: Report}.save(tx, "reports"))
			testdb.Check(Gate{Mode: Enforce, Checks: []string{Cases, Validation, Cases}}.save(tx, "tests"))
			if got := testdb.Must(gateOf(tx, "tests")).Checks; !slices.Equal(got, []string{Validation, Cases}) {
				t.Errorf("the checks are %q, want each once and in order", got)
			}
			if got := testdb.Must(Reach{AgentID: testdb.Agent}.gated(tx)); !slices.Equal(got, []place{{agentID: testdb.Agent, environmentID: "main"}}) {
				t.Errorf("guarded: %+v", got)
			}
			if got := testdb.Must(Reach{AgentID: "another"}.gated(tx)); got != nil {
				t.Errorf("another agent reaches %+v", got)
			}
		})
	}, "main", "reports", "tests")
}

func TestEachAuthorsWorkNeedsSomeoneElsesApproval(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		alone, shared := candidate("a", "ann"), candidate("b", "ann", "bob")
		d.Do(func(tx *db.Tx) {
			testdb.Check(alone.save(tx))
			testdb.Check(shared.save(tx))
		})
		d.Refuses("approval.own", func(tx *db.Tx) { testdb.Check(alone.sign(tx, "ann", "")) })
		for i, step := range []struct {
			Candidate
			by, reason string
			approved   bool
		}{
			{alone, "ann", "an override is no approval", false}, {alone, "bob", "", true},
			{shared, "ann", "", false}, {shared, "ann", "", false}, {shared, "bob", "", true},
		} {
			d.Pass(time.Second)
			d.Do(func(tx *db.Tx) {
				testdb.Check(step.sign(tx, step.by, step.reason))
				if got := step.approvedBy(testdb.Must(step.signatures(tx, everyone))); got != step.approved {
					t.Errorf("step %d: approved is %t", i, got)
				}
			})
		}
	}, "main")
}

func TestOnlyValidSignaturesAndTheLatestOverrideCount(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		c := candidate("a", "ann")
		d.Do(func(tx *db.Tx) { testdb.Check(c.save(tx)) })
		for _, s := range []Signature{{By: "bob", Reason: "first"}, {By: "cy", Reason: "second"}, {By: "gone", Reason: "third"}, {By: "gone"}} {
			d.Pass(time.Second)
			d.Do(func(tx *db.Tx) { testdb.Check(c.sign(tx, s.By, s.Reason)) })
		}
		d.Do(func(tx *db.Tx) {
			got := testdb.Must(c.signatures(tx, func(s Signature) (bool, error) { return s.By != "gone", nil }))
			if c.approvedBy(got) || got.Override == nil || got.Override.By != "cy" {
				t.Errorf("got the approvals %+v and the override %+v", got.Approvals, got.Override)
			}
		})
	}, "main")
}

func TestAnyEditMakesANewCandidate(t *testing.T) {
	for what, edit := range map[string]func(*Candidate){
		"environment":         func(c *Candidate) { c.EnvironmentID = "staging" },
		"base files":          func(c *Candidate) { c.Base.Tree = c.Commit },
		"base kit":            func(c *Candidate) { c.Base.KitID = "" },
		"files":               func(c *Candidate) { c.Content.Tree = c.Commit },
		"kit":                 func(c *Candidate) { c.Content.KitID = "" },
		"surroundings before": func(c *Candidate) { c.Before = "digest" },
		"surroundings after":  func(c *Candidate) { c.After = "digest" },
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
			testdb.Check(candidate("a", "cy").save(tx))
			for way, want := range map[string][]string{ByPublish: {"bob", "cy"}, ByPromote: {"bob", "cy"}, ByPush: {"cy"}, ByBranch: {"cy"}} {
				again := candidate("a", "bob")
				again.Way, again.Commit = way, git.Hash{}
				if got := testdb.Must(again.withStored(tx)); !slices.Equal(got.Authors.V, want) || got.Way != way || got.Commit != candidate("a").Commit {
					t.Errorf("by %s: %+v", way, got)
				}
			}
		})
	}, "main")
}

func TestACandidateIsKeptWholeForItsLifetime(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		c := candidate("a", "ann")
		c.Source, c.SourceCommit, c.SurroundingsChange = "staging", "abc", SurroundingsChange{Before: "1", After: "2", Widenings: "[]"}
		d.Do(func(tx *db.Tx) {
			testdb.Check(c.save(tx))
			testdb.Check(c.sign(tx, "bob", ""))
		})
		sweep := func() {
			if err := Sweep(t.Context(), d.DB); err != nil {
				t.Fatal(err)
			}
		}
		d.Pass(candidateLifetime - time.Second)
		sweep()
		d.Do(func(tx *db.Tx) {
			if got := testdb.Must(candidatesFrom(tx, "main", c.Base)); !reflect.DeepEqual(got, []Candidate{c}) {
				t.Errorf("got %+v, want %+v", got, c)
			}
			if got := testdb.Must(candidatesFrom(tx, "main", c.Content)); len(got) > 0 {
				t.Errorf("from another base: %+v", got)
			}
		})
		d.Pass(time.Second)
		sweep()
		d.Do(func(tx *db.Tx) {
			if c.approvedBy(testdb.Must(c.signatures(tx, everyone))) {
				t.Error("its approval outlived it")
			}
		})
		d.Refuses("candidate.not_found", func(tx *db.Tx) { testdb.Must(findCandidate(tx, "main", c.ID())) })
	}, "main")
}
