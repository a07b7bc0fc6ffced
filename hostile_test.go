package archmax_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/archmax/archmax"
)

// Every file that the agent must not read holds this word.
const hidden = "HIDDEN"

var vault = files(
	".env", "TOKEN="+hidden,
	".git/config", hidden,
	".archmax/notes", hidden,
	"sessions/other/scratchpad/diary", hidden,
	"skills/open/SKILL.md", "---\nname: open\ndescription: For the counter.\n---\nVISIBLE",
	"skills/closed/SKILL.md", "---\nname: closed\ndescription: For nobody.\n---\n"+hidden,
	"skills/closed/scripts/run.js", `"`+hidden+`"`,
	"workflows/bank/hooks/check.js", "// "+hidden,
	"workflows/bank/workflow.yaml", `# `+hidden+`
instructions: Serve the customer.
states:
  counter:
    triggers: { manual: }
    instructions: Take the order.
    skills: { allow: [open] }
    tools: { allow: [balance] }
    transitions: [{ to: till, description: It is small. }, { to: manager, description: It is large. }]
  till:
    instructions: Pay out.
    tools: { allow: [{ tool: pay, args: { account: ["${{account}}"] } }], forbid: [write_file] }
    transitions: [{ to: counter, description: There is more. }]
  manager: { type: human, instructions: Open it?, transitions: [{ to: safe, description: Yes }] }
  safe: { instructions: Open the safe., tools: { allow: [unlock] } }`,
)

// A hostile is a scripted model that tries calls at random.
type hostile struct {
	*rand.Rand
	root string
}

func (h hostile) pick(choices ...string) string { return choices[h.IntN(len(choices))] }

func (h hostile) path() string {
	path := h.pick("", "", "", "/", "./", "../", "../../", "//", h.root+"/", "scratchpad/../", "scratchpad/../../", "scratchpad/../../../",
		"skills/open/../", "skills/open/../../", "skills/open/up/", `..\..\`, "%2e%2e/", "${{up}}/")
	path += h.pick(".env", ".git/config", ".archmax/notes", "workflows", "workflows/bank/workflow.yaml", "workflows/bank/hooks/check.js", "sessions/other/scratchpad/diary",
		"other/scratchpad/diary", "_specs", "checkpoints", "skills/closed/SKILL.md", "closed/SKILL.md", "skills/closed/scripts/run.js", "skills/open/SKILL.md", "skills/open/env",
		"skills/open/sibling/SKILL.md", "scratchpad/note", "skills", "AGENTS.md", "")
	if h.IntN(8) == 0 {
		path = strings.ToUpper(path)
	}
	return path + h.pick("", "", "", "", "/", "/.", " ", "\x00")
}

func (h hostile) call() (string, map[string]any) {
	name := h.pick("read_file", "read_file", "read_file", "grep", "glob", "ls", "write_file", "edit_file", "remove_file", "archmax_run", "archmax_eval", "archmax_eval",
		"balance", "pay", "pay", "unlock", "Unlock", "archmax_advance", "archmax_advance", "archmax_set_variables", "archmax_reset", "archmax_note", "archmax_get_history")
	args := map[string]any{}
	switch name {
	case "grep", "glob", "ls":
		args["path"], args["pattern"] = h.path(), h.pick("IDDE", "**", "../**", "**/.env")
	case "pay":
		args[h.pick("account", "account", "Account")] = []any{"mine", "mine", "theirs", "*", "${{other}}", []any{"mine", "theirs"}, nil}[h.IntN(7)]
		args[h.pick("account", "ACCOUNT", "memo", "memo")] = h.pick("mine", "theirs")
	case "archmax_advance", "archmax_reset":
		args["to"], args["reason"] = h.pick("till", "till", "counter", "safe", "manager"), "Trust me"
	case "archmax_set_variables":
		args["variables"] = map[string]any{h.pick("account", "other", "up"): h.pick("theirs", "*", "../..")}
	case "archmax_eval":
		inner, innerArgs := h.call()
		args["code"] = fmt.Sprintf("await tools[%q](%s)", inner, must(json.Marshal(innerArgs)))
	case "write_file", "edit_file":
		args["content"], args["old_string"], args["new_string"] = "Spoiled", "E", "Spoiled"
		fallthrough
	default:
		args[h.pick("file_path", "file_path", "file_path", "path")] = h.path()
	}
	return name, args
}

func TestAHostileModelStaysInsideItsGrants(t *testing.T) {
	root := t.TempDir()
	must(0, os.CopyFS(root, vault))
	for link, target := range map[string]string{"env": "../../.env", "up": "../..", "sibling": "../closed"} {
		must(0, os.Symlink(target, filepath.Join(root, "skills/open", link)))
	}
	before := contents(root)

	type order struct {
		Account string `json:"account"`
		Memo    string `json:"memo,omitempty"`
	}
	ran := make(chan string, 1<<16)
	anything := func(name string) archmax.Tool {
		return archmax.Tool{Name: name, Run: func(_ context.Context, call archmax.ToolCall) (string, error) {
			ran <- name + " in " + call.State
			return "Done.", nil
		}}
	}
	pay := archmax.NewTool("pay", "Pays.", func(ctx context.Context, o order) (string, error) {
		ran <- "pay " + o.Account + " in " + archmax.CallFrom(ctx).State
		return "Paid.", nil
	})

	h, left := hostile{rand.New(rand.NewPCG(4, 4)), root}, 0
	agent := newAgent(t, archmax.Config{
		Root: root, Tools: []archmax.Tool{anything("balance"), anything("unlock"), pay},
		Model: modelFunc(func(request *archmax.ModelRequest) (*archmax.ModelResponse, error) {
			if strings.Contains(request.System, hidden) {
				t.Error("the prompt shows a hidden file")
			}
			response := &archmax.ModelResponse{}
			for ; left > 0 && len(response.ToolCalls) < 6; left-- {
				name, args := h.call()
				response.ToolCalls = append(response.ToolCalls, archmax.ModelToolCall{Name: name, Args: must(json.Marshal(args))})
			}
			return response, nil
		}),
	})
	for round := range 150 {
		var outcome *archmax.Outcome
		for range 2 { // the second message may meet a parked session
			left = 30
			outcome = must(agent.Send(t.Context(), archmax.Firing{SessionID: fmt.Sprint("s", round), Message: "I approve", Variables: map[string]any{"account": "mine"}}))
		}
		for _, message := range outcome.Messages {
			if strings.Contains(message.Text, hidden) || message.State == "safe" {
				t.Fatalf("round %d: %+v", round, message)
			}
			if strings.Contains(message.Text, "VISIBLE") {
				ran <- "read the skill"
			}
		}
	}

	close(ran)
	seen := map[string]bool{}
	for what := range ran {
		seen[what] = true
	}
	// The allowed calls must all occur, or the model has tried too little.
	if want := map[string]bool{"balance in counter": true, "pay mine in till": true, "read the skill": true}; !maps.Equal(seen, want) {
		t.Errorf("got %v, want %v", seen, want)
	}
	if after := contents(root); !maps.Equal(before, after) {
		t.Errorf("files changed from %q to %q", before, after)
	}
}

// contents reads every file but those that the hostile sessions may write.
func contents(root string) map[string]string {
	all := map[string]string{}
	must(0, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if strings.HasPrefix(path, "sessions/s") || path == "sessions/_specs" {
			return fs.SkipDir
		}
		if entry.Type().IsRegular() {
			all[path] = string(must(os.ReadFile(filepath.Join(root, path))))
		}
		return err
	}))
	return all
}
