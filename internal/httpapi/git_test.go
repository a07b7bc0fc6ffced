package httpapi

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

// A clone is worked on with real git.
type clone struct {
	t   reporter
	dir string
}

func (u *user) remote() string {
	return strings.Replace(u.world.url, "//", "//anyone:"+u.key+"@", 1) + "/git/acme/billing.git"
}

func (u *user) emptyClone() clone {
	testenv.Program(u.world.t, "git", "apt-get install git")
	return clone{u.t, u.world.t.TempDir()}
}

func (u *user) clone(options ...string) clone {
	u.t.Helper()
	c := u.emptyClone()
	c.git(slices.Concat([]string{"clone", "-c", "transfer.fsckObjects=true"}, options, []string{u.remote(), "."})...)
	return c
}

func (c clone) try(input string, args ...string) (string, error) {
	git := exec.Command("git", args...)
	git.Dir, git.Stdin = c.dir, strings.NewReader(input)
	git.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "EMAIL=someone@example.com", "GIT_AUTHOR_NAME=Someone", "GIT_COMMITTER_NAME=Someone"}
	output, err := git.CombinedOutput()
	return string(output), err
}

func (c clone) feed(input string, args ...string) string {
	c.t.Helper()
	output, err := c.try(input, args...)
	if err != nil {
		c.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return output
}

func (c clone) git(args ...string) string {
	c.t.Helper()
	return c.feed("", args...)
}

func (c clone) prints(want string, args ...string) {
	c.t.Helper()
	if got := c.git(args...); got != want {
		c.t.Errorf("git %v printed %q, want %q", args, got, want)
	}
}

func (c clone) fails(phrase string, args ...string) {
	c.t.Helper()
	if output, err := c.try("", args...); err == nil || !strings.Contains(output, phrase) || strings.Contains(output, secretMark) {
		c.t.Errorf("git %v: %v, want a failure with %q:\n%s", args, err, phrase, output)
	}
}

func (c clone) fsck() {
	c.t.Helper()
	c.prints("", "fsck", "--strict", "--full", "--no-progress")
}

// commit takes pairs of a path and its content.
func (c clone) commit(message string, files ...string) string {
	c.t.Helper()
	for pair := range slices.Chunk(files, 2) {
		file := filepath.Join(c.dir, pair[0])
		check(c.t, os.MkdirAll(filepath.Dir(file), 0o755))
		check(c.t, os.WriteFile(file, []byte(pair[1]), 0o644))
	}
	c.git("add", "--all")
	c.git("commit", "--allow-empty", "--message", message)
	return strings.TrimSpace(c.git("rev-parse", "HEAD"))
}

func TestCloneAndFetch(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.publish(mainEnv, "a.md", "none")
		owner.publish(mainEnv, "a.md", "one", "a/b.md", "sorts after a.md", "a-b", "sorts before")
		owner.fork("staging", "main")
		owner.save(mainEnv, "draft.md", "not published")
		full, shallow := owner.clone(), owner.clone("--depth", "1")
		full.fsck()
		full.prints("origin/HEAD -> origin/main\norigin/main\norigin/staging\n", "branch", "--remotes", "--format=%(refname:lstrip=2)%(if)%(symref)%(then) -> %(symref:short)%(end)")
		full.fails("does not exist", "show", "HEAD:draft.md")
		shallow.prints("1\n", "rev-list", "--count", "HEAD")

		// Enough commits of its own for several rounds of negotiation, and a compressed request.
		full.git("switch", "--create", "local")
		for range 70 {
			full.git("commit", "--allow-empty", "--message", "mine")
		}
		owner.publish(mainEnv, "a.md", "two")
		owner.publish(mainEnv, "a.md", "three")
		if output := full.git("fetch", "--progress", "--keep"); !strings.Contains(output, "(7/7)") {
			t.Errorf("two commits, two trees and three files are new:\n%s", output)
		}
		full.prints("three", "show", "origin/main:a.md")
		shallow.git("pull")
		shallow.prints("3\n", "rev-list", "--count", "HEAD")
		shallow.git("fetch", "--depth", "4")
		shallow.prints("4\n", "rev-list", "--count", "HEAD")
		shallow.git("fetch", "--unshallow")
		shallow.fsck()
	})
}

func TestAShallowCloneIsDeepened(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	var commits []string
	for day := range 6 {
		owner.world.pass(24 * time.Hour)
		commits = append(commits, owner.publish(mainEnv, "a.md", fmt.Sprint(day)))
	}
	full := owner.clone()
	since := func(day int) string {
		return "--shallow-since=" + strings.TrimSpace(full.git("log", "-1", "--format=%cI", commits[day]))
	}
	holds := func(c clone, count string) {
		t.Helper()
		c.prints(count, "rev-list", "--count", "origin/main")
		c.fsck()
	}

	c := owner.clone("--depth", "1")
	c.git("fetch", "--deepen", "2")
	holds(c, "3\n")
	owner.publish(mainEnv, "a.md", "newer")
	c.git("fetch", "--deepen", "1")
	holds(c, "5\n")
	c.git("fetch", since(1))
	holds(c, "6\n")
	c.git("fetch", "--unshallow")
	full.git("fetch", "--deepen", "1")
	holds(c, full.git("rev-list", "--count", "origin/main"))
	c.prints("false\n", "rev-parse", "--is-shallow-repository")

	c = owner.clone(since(4))
	holds(c, "3\n")
	c.git("fetch", "--depth", "1", "origin", commits[1])
	c.prints("1", "show", "FETCH_HEAD:a.md")
	c.fails("no commits selected", "fetch", "--shallow-since=2090-01-01")
	c.fails("cannot be combined", "fetch", "--depth=1", since(1))
}

func TestAShallowCloneLeavesOutABranch(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.publish(mainEnv, "a.md", "one")
	owner.fork("early", "main")
	owner.publish(mainEnv, "a.md", "two")
	owner.fork("late", "main")
	owner.publish(mainEnv, "a.md", "three")
	owner.publish(mainEnv, "a.md", "four")

	c := owner.clone("--shallow-exclude=early", "--shallow-exclude=refs/heads/late")
	c.prints("2\n", "rev-list", "--count", "HEAD")
	c.git("fetch", "--shallow-exclude=early", "--shallow-since=2001-01-01")
	c.prints("3\n", "rev-list", "--count", "HEAD")
	c.fsck()
	c.fails("no commits selected", "fetch", "--shallow-exclude=HEAD")
	c.fails("no branch", "fetch", "--shallow-exclude=other")
}

func TestAPushIsAPublishByThatMember(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		long, _ := io.ReadAll(noise(2 << 20)) // past git's buffer, so that it streams the request
		owner.publish(mainEnv, "long.bin", string(long[:50_000]))
		c := owner.invite("maintainer@example.com", "maintainer").clone()
		c.commit("First", "long.bin", string(long[:50_000])+"a delta on what the server has", ".gitignore", "sessions/\n", "big.bin", string(long[50_000:]))
		c.commit("Second", "run.sh", "#!/bin/sh\n", ".archmax/connections/crm.yml", "version: 1\nkind: mcp\nurl: https://example.com\n")
		check(t, os.Chmod(filepath.Join(c.dir, "run.sh"), 0o755))
		head := c.commit("Break it", "workflows/announce/workflow.yaml", "states: 1", ".archmax/settings.yml", "version: 1\nenvironment: { name: other }\n")
		if output := c.git("push", "-o", "force"); !strings.Contains(output, "version 3 of main") || !strings.Contains(output, "workflow.yaml:1:9: error") {
			t.Errorf("git showed:\n%s", output)
		}
		owner.get(mainEnv+"/versions").is("items.0.commit+kind+author+description", head+":publish:maintainer@example.com:Break it")
		owner.get(mainEnv + "/files/long.bin").has("a delta on what")
		owner.get(mainEnv+"/connections").is("items.*.slug", "crm")
		owner.get(mainEnv + settingsFile).has("name: main")
		owner.pending(mainEnv, "")

		owner.publish(mainEnv, "run.sh", "#!/bin/sh\nexit\n")
		c.commit("Meanwhile", "b.md", "b")
		c.fails("fetch first", "push")
		c.git("pull", "--no-rebase", "--no-edit")
		c.git("push")
		again := owner.clone()
		again.fsck()
		again.prints("100755\n", "ls-tree", "--format=%(objectmode)", "HEAD", "run.sh")
	})
}

func TestARefusedPushStoresNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		head := owner.publish(mainEnv, "a.md", "a")
		owner.fork("staging", "main")
		objects, c := owner.world.count("git_objects"), owner.clone()
		refuse := func(phrase string, args ...string) {
			t.Helper()
			c.fails(phrase, append([]string{"push", "origin"}, args...)...)
			c.git("reset", "--hard", head)
		}
		for _, bad := range [][3]string{
			{".env", "KEY=" + secretMark, "belongs in a credential"},
			{".archmax/other.yml", "x", "platform's own"},
			{".archmax/connections/sh.yml", "version: 1\nkind: mcp\ncommand: sh\n", "never runs one"},
			{".archmax/connections/llm.yml", "version: 1\nkind: llm\nbaseUrl: https://example.com\napiKey: " + secretMark, "unknown key"},
			{".archmax/mounts/up.yml", "version: 1\nconnection: s\nprefix: ../x\n", "prefix"},
			{".archmax/settings.yml", "version: 1\nworkflowsDir: elsewhere\n", "workflowsDir"},
			{"Workflows/a/workflow.yaml", "x", "in that letter case"},
			{"AGENTS.md", strings.Repeat("x", 2<<20+1), "2 MiB"},
			{`back\slash`, "x", "backslash"},
			{"huge.bin", strings.Repeat("x", 16<<20+1), "16 MiB"},
		} {
			c.commit("Bad", bad[0], bad[1])
			c.git("revert", "--no-edit", "HEAD") // it would still be in the history
			refuse(bad[2])
		}
		check(t, os.Symlink("a.md", filepath.Join(c.dir, "link")))
		c.commit("Link")
		refuse("symbolic link")
		c.git("update-index", "--add", "--cacheinfo", "160000,"+head+",module")
		c.git("commit", "--message", "Module")
		refuse("submodule")

		c.git("merge", "origin/staging")
		refuse("archmax env promote")
		refuse("cannot be rewritten", "--force", "HEAD~1:main")
		c.git("commit", "--amend", "--message", "Other")
		refuse("cannot be rewritten", "--force", "main")
		refuse("cannot be removed", ":main")
		refuse("Create the environment", "HEAD:refs/heads/other")
		refuse("Create the environment", "HEAD:refs/tags/v1")
		owner.save(mainEnv, "b.md", "pending")
		c.commit("Fine", "c.md", "c")
		refuse("pending changes to b.md")

		if owner.get(mainEnv).is("commit", head); owner.world.count("git_objects") != objects {
			t.Error("objects were stored")
		}
	})
}

func TestCraftedTreesAreRefused(t *testing.T) {
	t.Parallel()
	c := newWorld(t, "").withAgent().clone()
	tree := func(format string, args ...any) string {
		return strings.TrimSpace(c.feed(fmt.Sprintf(format, args...), "mktree"))
	}
	push := func(phrase, root string) {
		t.Helper()
		c.fails(phrase, "push", "origin", strings.TrimSpace(c.git("commit-tree", "-p", "HEAD", "-m", "Crafted", root))+":main")
	}
	blob := strings.TrimSpace(c.feed("x", "hash-object", "-w", "--stdin"))
	leaf := tree("100644 blob %s\tconfig\n", blob)
	push("git keeps that name", tree("040000 tree %s\tdocs\n", tree("040000 tree %s\t.GIT\n", leaf)))
	push("without . or ..", tree("040000 tree %s\t..\n", leaf))
	push("malformed", tree("100644 blob %s\ta\n100644 blob %[1]s\ta.b\n040000 tree %s\ta\n", blob, leaf))
	push("malformed", tree("040000 tree %s\tempty\n", tree("")))

	bomb, deep := leaf, leaf
	for range 30 {
		bomb, deep = tree("040000 tree %s\ta\n040000 tree %[1]s\tb\n", bomb), tree("040000 tree %s\ta\n", tree("040000 tree %s\ta\n", deep))
	}
	push("100,000 files", bomb)
	push("nested deeper", deep)
}

func TestGitNeedsAKeyAndARole(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		c, w := owner.emptyClone(), owner.world
		c.fails("could not read Username", "ls-remote", w.url+"/git/acme/billing.git")
		c.fails("Authentication failed", "ls-remote", w.user("wrong").remote())
		c.fails("no agent", "ls-remote", owner.invite("nobody@example.com").remote())
		other := w.found("Other", "other@example.com")
		other.want(201, "POST /agents", `{"name": "Billing"}`)
		c.fails("no agent", "ls-remote", other.remote())

		operator := owner.invite("operator@example.com", "operator")
		c = operator.clone()
		c.commit("Mine", "a.md", "a")
		c.fails("agent:write", "push")
		operator.want(403, "POST !/git/acme/billing.git/git-receive-pack", "0000", "Content-Type", "application/x-git-receive-pack-request")
		owner.want(403, "GET !/git/acme/billing.git/info/refs?service=git-upload-archive").has("Use git clone")
		operator.inBrowser().want(401, "GET !/git/acme/billing.git/info/refs?service=git-upload-pack")

		// Only a commit that a branch reaches is served.
		blob := strings.Trim(owner.get(mainEnv+"/files/AGENTS.md").header.Get("ETag"), `"`)
		foreign := other.get(mainEnv).text("commit")
		for _, hash := range []string{blob, foreign} {
			owner.want(200, "POST !/git/acme/billing.git/git-upload-pack", "0032want "+hash+"\n00000009done\n", "Content-Type", "application/x-git-upload-pack-request").has("not our ref", "!PACK")
		}
	})
}
