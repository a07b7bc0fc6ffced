package httpapi

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/testenv"
)

// files leaves out the settings. A connection's content is its base URL.
type files map[string]string

const connectionsFolder = ".archmax/connections/"

func (f files) split() (connections, rest files) {
	connections, rest = files{}, files{}
	for path, content := range f {
		if strings.HasPrefix(path, connectionsFolder) {
			connections[path] = content
		} else {
			rest[path] = content
		}
	}
	return connections, rest
}

type modelVersion struct {
	kind, commit string
	files        files
}

type modelEnvironment struct {
	name     string
	parent   *modelEnvironment
	draft    files
	versions []modelVersion
}

func (e *modelEnvironment) path() string     { return billing + "/environments/" + e.name }
func (e *modelEnvironment) published() files { return e.versions[len(e.versions)-1].files }
func (e *modelEnvironment) clean() bool      { return maps.Equal(e.draft, e.published()) }

func (e *modelEnvironment) land(kind string, a answer, content files) {
	e.versions, e.draft = append(e.versions, modelVersion{kind, a.text("commit"), maps.Clone(content)}), maps.Clone(content)
}

// A model is what the server should hold, as plain maps.
type model struct {
	owner        *user
	environments []*modelEnvironment
	forks        int
}

func (m *model) pick(t *rapid.T) *modelEnvironment {
	return m.environments[rapid.IntRange(0, len(m.environments)-1).Draw(t, "environment")]
}

func pickVersion(t *rapid.T, e *modelEnvironment) modelVersion {
	return e.versions[rapid.IntRange(0, len(e.versions)-1).Draw(t, "version")]
}

// expect sends a call that succeeds exactly when the model allows it.
func (m *model) expect(allowed bool, success, refusal int, call string, body ...string) answer {
	return m.owner.want(map[bool]int{true: success, false: refusal}[allowed], call, body...)
}

var somePath = rapid.SampledFrom([]string{"a", "a.md", "a/b", "a/b/c", "a/d", "e/f", "AGENTS.md"})

func (m *model) edit(t *rapid.T) {
	e, path, content := m.pick(t), somePath.Draw(t, "path"), rapid.SampledFrom([]string{"", "1", "2"}).Draw(t, "content")
	free := !slices.ContainsFunc(slices.Collect(maps.Keys(e.draft)), func(other string) bool {
		return strings.HasPrefix(other, path+"/") || strings.HasPrefix(path, other+"/")
	})
	if m.expect(free, 200, 409, "PUT "+e.path()+"/files/"+path, content); free {
		e.draft[path] = content
	}
}

func (m *model) remove(t *rapid.T) {
	e, path := m.pick(t), somePath.Draw(t, "path")
	_, exists := e.draft[path]
	m.expect(exists, 204, 404, "DELETE "+e.path()+"/files/"+path)
	delete(e.draft, path)
}

func (m *model) connect(t *rapid.T) {
	e, slug := m.pick(t), rapid.SampledFrom([]string{"x", "y"}).Draw(t, "slug")
	content := "version: 1\nkind: llm\nbaseUrl: https://example.com/" + e.name + "\n"
	m.owner.want(200, "PUT "+e.path()+"/connections/"+slug, content, "Content-Type", yamlType)
	e.draft[connectionsFolder+slug+".yml"] = content
}

func (m *model) publish(t *rapid.T) {
	e := m.pick(t)
	if a := m.expect(!e.clean(), 201, 409, "POST "+e.path()+"/publish"); !e.clean() {
		e.land("publish", a, e.draft)
	}
}

func (m *model) discard(t *rapid.T) {
	e := m.pick(t)
	m.owner.want(204, "POST "+e.path()+"/discard")
	e.draft = maps.Clone(e.published())
}

func (m *model) restore(t *rapid.T) {
	e := m.pick(t)
	old := pickVersion(t, e)
	allowed := e.clean() && old.commit != e.versions[len(e.versions)-1].commit
	if a := m.expect(allowed, 201, 409, "POST "+e.path()+"/restore", object("commit", old.commit)); allowed {
		e.land("restore", a, old.files)
	}
}

func (m *model) fork(t *rapid.T) {
	if len(m.environments) == 3 { // the youngest has no children
		m.owner.want(204, "DELETE "+m.environments[2].path())
		m.environments = m.environments[:2]
	}
	m.forks++
	e := &modelEnvironment{name: fmt.Sprint("fork", m.forks), parent: m.pick(t)}
	base := pickVersion(t, e.parent)
	_, content := base.files.split()
	e.land("publish", m.owner.want(201, newEnvironment, object("name", e.name, "parent", e.parent.name, "fromCommit", base.commit)), content)
	m.environments = append(m.environments, e)
}

func (m *model) promote(t *rapid.T) {
	e := m.pick(t)
	allowed := e.parent != nil && e.clean() && e.parent.clean()
	if a := m.expect(allowed, 201, 409, "POST "+e.path()+"/promote"); allowed {
		result, _ := e.parent.published().split()
		maps.Copy(result, e.published())
		e.parent.land("promote", a, result)
	}
}

func (m *model) rename(t *rapid.T) {
	m.owner.want(200, "PATCH "+billing, object("name", rapid.SampledFrom([]string{"Billing", "BILLING"}).Draw(t, "name")))
}

func (f files) listing() string {
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(f)) {
		lines = append(lines, path+":"+git.BlobHash([]byte(f[path])).String())
	}
	return strings.Join(lines, " ")
}

func withoutSettings(entries []string) string {
	return strings.Join(slices.DeleteFunc(entries, func(entry string) bool { return strings.HasPrefix(entry, ".archmax/settings.yml") }), " ")
}

func (m *model) compare(t *rapid.T) {
	for _, e := range m.environments {
		if got := withoutSettings(strings.Fields(m.owner.get(e.path() + "/files").text("items.*.path+hash"))); got != e.draft.listing() {
			t.Fatalf("%s has %s, want %s", e.name, got, e.draft.listing())
		}
		all := maps.Clone(e.draft)
		maps.Copy(all, e.published())
		var changes []string
		for _, path := range slices.Sorted(maps.Keys(all)) {
			now, is := e.draft[path]
			if then, was := e.published()[path]; is != was || now != then {
				changes = append(changes, path+":"+map[[2]bool]string{{false, true}: "added", {true, true}: "modified", {true, false}: "deleted"}[[2]bool{was, is}])
			}
		}
		m.owner.pending(e.path(), strings.Join(changes, " "))
	}
}

// compareWithGit has real git read every version.
func (m *model) compareWithGit(t *rapid.T) {
	c := m.owner.clone()
	c.fsck()
	for _, e := range m.environments {
		var history []string
		for _, v := range slices.Backward(e.versions) {
			history = append(history, v.kind+":"+v.commit)
			entries := strings.Fields(c.git("ls-tree", "-r", "--format=%(path):%(objectname)", v.commit))
			if slices.SortFunc(entries, byPath); withoutSettings(entries) != v.files.listing() {
				t.Fatalf("%s of %s has %s, want %s", v.commit, e.name, entries, v.files.listing())
			}
		}
		m.owner.get(e.path()+"/versions").is("items.*.kind+commit", strings.Join(history, " "))
		c.prints(e.versions[len(e.versions)-1].commit+"\n", "rev-parse", "origin/"+e.name)
	}
}

func byPath(a, b string) int { return strings.Compare(a[:len(a)-41], b[:len(b)-41]) }

func TestRandomHistoriesMatchAModel(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		owner := newWorld(t, database).withAgent()
		run := rapid.Custom(func(t *rapid.T) bool {
			m := &model{owner: &user{t, owner.world, owner.key, owner.browser}}
			m.owner.want(204, "DELETE "+billing)
			m.owner.want(201, "POST /agents", `{"name": "Billing", "template": "blank"}`)
			first := &modelEnvironment{name: "main"}
			first.land("publish", m.owner.get(mainEnv), files{"AGENTS.md": m.owner.get(mainEnv + "/files/AGENTS.md").body})
			m.environments = []*modelEnvironment{first}
			actions := []func(*rapid.T){m.edit, m.publish, m.promote, m.fork, m.edit, m.publish, m.restore, m.remove, m.connect, m.discard, m.promote, m.rename}
			for range 60 {
				actions[rapid.IntRange(0, 1<<20).Draw(t, "action")%len(actions)](t)
				m.compare(t)
			}
			m.compareWithGit(t)
			return true
		})
		for seed := range 5 {
			run.Example(seed)
		}
	})
}

func TestRacingSavesPublishesAndPromotesLoseNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const writers, rounds = 4, 8
		owner.fork("staging", "main")
		owner.publish(staging, "counter", "")
		// A second node shares only the database.
		second := newWorld(t, owner.world.config.Database, func(w *world) { w.config.Data = owner.world.config.Data })
		var racers sync.WaitGroup
		var landed sync.Map
		for writer := range writers {
			u := []*user{owner, second.user(owner.key)}[writer%2]
			racers.Go(func() {
				for round := range rounds {
					u.save(staging, fmt.Sprintf("notes/%d-%d", writer, round), "x")
					for saved := false; !saved; {
						read := u.get(staging + "/files/counter")
						saved = u.do("PUT "+staging+"/files/counter", read.body+"+", "If-Match", read.header.Get("ETag")).status == 200
					}
					for _, call := range []string{"POST " + staging + "/publish", promote} {
						if a := u.do(call); a.status == 201 {
							landed.Store(a.text("commit"), a.text("environment"))
						} else if a.status != 409 {
							t.Errorf("%s: %s", call, a.body)
						}
					}
				}
			})
		}
		racers.Wait()
		owner.pending(staging, "")
		owner.want(201, promote)
		owner.get(mainEnv + "/files/counter").equals(strings.Repeat("+", writers*rounds))
		if notes := strings.Fields(owner.get(mainEnv + "/files?folder=notes").text("items.*.path")); len(notes) != writers*rounds {
			t.Errorf("main has only %v", notes)
		}
		c := owner.clone()
		c.fsck()
		history := strings.Fields(owner.get(mainEnv + "/versions").text("items.*.commit"))
		c.prints(strings.Join(history, "\n")+"\n", "rev-list", "origin/main")
		landed.Range(func(commit, branch any) bool {
			c.git("merge-base", "--is-ancestor", commit.(string), "origin/"+branch.(string))
			return true
		})
	})
}
