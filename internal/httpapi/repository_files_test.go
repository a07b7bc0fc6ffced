package httpapi

import (
	"os"
	"path/filepath"
	"testing"
)

func TestARepositorysOwnFilesAreKeptAndNoAgentReadsThem(t *testing.T) {
	t.Parallel()
	const deploy, script = ".github/workflows/deploy.yml", ".github/check.sh"
	owner := newWorld(t, "").withAgent()
	owner.runs(granting("read_file"), inOrder(use("read_file", "file_path", deploy), use("grep", "pattern", "runs-on"), use("list_draft"), use("read_draft", "path", deploy)))
	c := owner.clone()
	c.commit("Add CI", deploy, "runs-on: first-runner", ".gitlab-ci.yml", "a", ".editorconfig", "b", ".env.example", "KEY=")
	c.git("push")
	owner.want(200, start, message("production", "s"))
	owner.get(sessionsOf+"/s").has("read_file", "grep", "!first-runner")
	owner.want(200, start, design("d", "Look around"))
	owner.get(sessionsOf+"/d").has(workFile, "!first-runner", "!.editorconfig")
	owner.refused(422, "path.reserved", "PUT "+mainEnv+"/files/"+deploy, "edited")

	owner.fork("staging", "main")
	owner.publish(staging, "a.md", "a")
	owner.get(staging + "/files/" + deploy).has("first-runner")
	c.commit("Add a script", script, "#!/bin/sh\n")
	check(t, os.Chmod(filepath.Join(c.dir, script), 0o755))
	c.commit("Make it executable", ".mailmap", "")
	c.git("push")
	fork := owner.clone("--branch=staging")
	fork.commit("Change the runner", deploy, "runs-on: second-runner")
	fork.git("push")

	owner.want(201, promote)
	promoted := owner.clone()
	promoted.fsck()
	promoted.prints("runs-on: second-runner", "show", "HEAD:"+deploy)
	promoted.prints("100755\n100644\n", "ls-tree", "--format=%(objectmode)", "HEAD", script, ".mailmap")

	c.git("pull")
	c.commit("A token", ".npmrc", secretMark)
	c.fails("belongs in a credential", "push")
}
