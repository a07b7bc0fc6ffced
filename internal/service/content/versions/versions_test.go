package versions_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/testenv"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

func TestMain(m *testing.M) { testenv.RunAndCheckLeaks(m) }

var ann = git.Author{Name: "Ann", Email: "ann@example.com", When: testdb.Start}

// draft opens an environment's draft, which starts on an empty commit.
func draft(tx *db.Tx, environment string) *versions.Draft {
	d := testdb.Must(versions.Open(tx, testdb.Agent).Draft(environment, environment))
	if d.Head.IsZero() {
		testdb.Must(d.Reset(environment, d.Repo.StageCommit(git.Commit{Tree: git.EmptyTree, Message: environment}, ann)))
	}
	return d
}

// save takes pairs of a path and its content.
func save(d *versions.Draft, files ...string) {
	for pair := range slices.Chunk(files, 2) {
		testdb.Must(d.Write(pair[0], []byte(pair[1])))
	}
}

// publish saves files in an environment's draft, and commits the draft as a version.
func publish(tx *db.Tx, environment string, v versions.Version, files ...string) versions.Version {
	d := draft(tx, environment)
	save(d, files...)
	v.Commit = d.Repo.StageCommit(git.Commit{Tree: testdb.Must(d.Stage()), Parents: []git.Hash{d.Head}, Message: "Publish"}, ann)
	testdb.Must(d.Reset(environment, v.Commit))
	return testdb.Must(versions.History{Tx: tx, EnvironmentID: environment}.Add(v))
}

var plain = versions.Version{Kind: versions.Publish}

func pending(d *versions.Draft) string {
	var changes []string
	for _, c := range testdb.Must(d.Pending()) {
		changes = append(changes, c.Path+":"+c.Change)
	}
	return strings.Join(changes, " ")
}

func TestPendingChangesAreTheDifferenceFromWhatIsPublished(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		d.Do(func(tx *db.Tx) {
			first := publish(tx, "main", plain, "a", "one", "b", "b", "same", "same")
			edited := draft(tx, "main")
			save(edited, "a", "two", "same", "other", "same", "same", "brief", "x", "empty", "")
			testdb.Check(edited.Delete("b"))
			testdb.Check(edited.Delete("brief"))
			testdb.Must(edited.WriteQuietly("quiet", []byte("q")))
			if got := pending(edited); got != "a:modified b:deleted empty:added" {
				t.Errorf("pending: %s", got)
			}
			if testdb.Must(edited.Write("a", []byte("two"))) || draft(tx, "main").Revision != edited.Revision {
				t.Error("saving the same content counted as a change")
			}

			second := publish(tx, "main", plain)
			repo := versions.Open(tx, testdb.Agent)
			before, after := testdb.Must(repo.At(first.Commit)), testdb.Must(repo.At(second.Commit))
			if got := string(testdb.Must(before.Read("a"))) + string(testdb.Must(after.Read("a"))) + string(testdb.Must(after.Read("quiet"))); got != "onetwoq" {
				t.Errorf("the versions hold %s", got)
			}
			if now := draft(tx, "main"); pending(now) != "" || now.Files != 4 || now.UnpublishedBytes != 0 {
				t.Errorf("after the publish: %+v", now)
			}
		})
		d.Refuses("file.not_found", func(tx *db.Tx) { testdb.Must(draft(tx, "main").Read("b")) })
		d.Refuses("file.not_found", func(tx *db.Tx) { testdb.Check(draft(tx, "main").Delete("b")) })
	}, "main")
}

func TestAPathCannotBeBothAFileAndAFolder(t *testing.T) {
	testdb.OnBoth(t, func(_ *testing.T, d *testdb.DB) {
		d.Do(func(tx *db.Tx) {
			publish(tx, "main", plain, "notes", "x", "docs/a", "x")
			save(draft(tx, "main"), "new", "x", "drafts/a", "x")
		})
		clashing := []string{"notes/a", "docs", "new/deep/a", "drafts"}
		for _, path := range clashing {
			d.Refuses("path.clash", func(tx *db.Tx) { save(draft(tx, "main"), path, "x") })
		}
		d.Do(func(tx *db.Tx) {
			for i, obstacle := range []string{"notes", "docs/a", "new", "drafts/a"} {
				testdb.Check(draft(tx, "main").Delete(obstacle))
				publish(tx, "main", plain, clashing[i], "x")
			}
		})
	}, "main")
}

func TestADraftHasLimits(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		refused := func(path, content, limit string) {
			t.Helper()
			if refusal := d.Refuses("limit.exceeded", func(tx *db.Tx) { save(draft(tx, "main"), path, content) }); !strings.Contains(refusal.Detail, limit) {
				t.Errorf("%q does not name the limit of %s", refusal.Detail, limit)
			}
		}
		d.Do(func(tx *db.Tx) {
			publish(tx, "main", plain, "first", "x")
			testdb.Check(tx.Exec("UPDATE drafts SET files = $1, published_files = $1", versions.MaxFiles-1))
			save(draft(tx, "main"), "last", "x")
		})
		refused("one-more", "x", "20,000")
		refused("last", strings.Repeat("x", versions.MaxFileBytes+1), "16 MiB")
		d.Do(func(tx *db.Tx) {
			publish(tx, "main", plain, "last", "still editable")
			testdb.Check(draft(tx, "main").Delete("last"))
			save(draft(tx, "main"), "one-more", "x")
			discarded := draft(tx, "main")
			testdb.Must(discarded.Reset("main", discarded.Head))
		})
		refused("one-more", "x", "20,000")
		d.Do(func(tx *db.Tx) {
			testdb.Check(tx.Exec("UPDATE drafts SET unpublished_bytes = $1", versions.MaxUnpublishedBytes-2))
			save(draft(tx, "main"), "first", "12", "first", "34")
		})
		refused("first", "123", "256 MiB")
	}, "main")
}

func TestVersionsAreNumberedAndFoundByAPrefixOfTheirCommit(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		d.Do(func(tx *db.Tx) {
			history := versions.History{Tx: tx, EnvironmentID: "main"}
			publish(tx, "staging", plain, "a", "0")
			for _, start := range []string{"abcdef01", "abcdef02", "abcdef01"} {
				testdb.Must(history.Add(versions.Version{Kind: versions.Publish, Commit: testdb.Must(git.ParseHash(start + strings.Repeat("0", 32)))}))
			}
			if page := testdb.Must(history.List(db.Cursor{Limit: 2})); len(page.Items) != 2 || page.Items[0].Number != 3 || !page.Items[0].Current || page.Items[1].Current || page.Next == "" {
				t.Errorf("the first page is %+v", page)
			}
			if found := testdb.Must(history.Find("ABCDEF01")); found.Number != 3 {
				t.Errorf("found %+v, want the newest version with that commit", found)
			}
		})
		for prefix, code := range map[string]string{"abcdef": "commit.invalid", "abcdef0": "commit.invalid", "abcdefg": "commit.invalid", "abcdef03": "version.not_found"} {
			d.Refuses(code, func(tx *db.Tx) { testdb.Must(versions.History{Tx: tx, EnvironmentID: "main"}.Find(prefix)) })
		}
	}, "main", "staging")
}

func TestAnEnvironmentHasReceivedWhatWasPromotedSinceItsLastRestore(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		add := func(environment string, v versions.Version, content string) git.Hash {
			d.Pass(time.Second)
			d.Do(func(tx *db.Tx) { v = publish(tx, environment, v, "a", content) })
			return v.Commit
		}
		received := func(commit git.Hash) (found bool) {
			d.Do(func(tx *db.Tx) {
				found = slices.Contains(testdb.Must(versions.History{Tx: tx, EnvironmentID: "main"}.Received()), commit)
			})
			return found
		}
		promoted := add("staging", plain, "1")
		own := add("main", versions.Version{Kind: versions.Promote, SourceID: "staging"}, "1")
		later := add("staging", plain, "2")
		if !received(own) || !received(promoted) || received(later) {
			t.Error("main has its own version and what staging had at the promotion, and no more")
		}
		add("main", versions.Version{Kind: versions.Restore}, "0")
		if !received(own) || received(promoted) {
			t.Error("a restore takes back the promotion, but not main's own versions")
		}
	}, "main", "staging")
}

func TestPruningKeepsWhatABranchAVersionOrTheCallerNeeds(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		d.Do(func(tx *db.Tx) {
			repo := versions.Open(tx, testdb.Agent)
			publish(tx, "main", plain, "a", "old")
			publish(tx, "main", plain, "a", "new")
			kept := publish(tx, "staging", plain, "a", "kept").Commit
			publish(tx, "staging", plain, "a", "gone")
			testdb.Check(repo.DropBranchesOf("staging"))
			testdb.Check(tx.Exec("DELETE FROM environments WHERE id = 'staging'"))
			testdb.Check(repo.Remove(testdb.Must(repo.Unused(append(testdb.Must(repo.Heads()), kept)))))
			for content, want := range map[string]error{"old": nil, "new": nil, "kept": nil, "gone": git.ErrMissing} {
				if _, err := versions.Open(tx, testdb.Agent).Blob(git.BlobHash([]byte(content))); !errors.Is(err, want) {
					t.Errorf("%s: got %v, want %v", content, err, want)
				}
			}
			testdb.Check(repo.CheckNewBranch("staging/next"))
		})
		for _, name := range []string{"MAIN", "main/next"} {
			d.Refuses("branch.exists", func(tx *db.Tx) { testdb.Check(versions.Open(tx, testdb.Agent).CheckNewBranch(name)) })
		}
	}, "main", "staging")
}
