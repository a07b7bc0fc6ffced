//go:build models

package realmodel

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var handbook = map[string]string{
	"refunds.md":  "Refunds are paid within 30 days of a purchase.",
	"sickness.md": "Employees who fall ill must notify their manager before nine.",
	"parking.md":  "Visitors may leave vehicles behind building C.",
	"login.md":    "To reset a forgotten password, open the account page.",
	"shipping.md": "Parcels arrive after about a week. Order PO-311 was delayed by customs.",
	// This passage has more tokens than the model takes.
	"prices.csv": strings.Repeat("7,3.9;", 240),
}

// signedIn starts a server, and returns a function that runs a command as its owner.
func signedIn(t *testing.T, dir string) func(args ...string) []byte {
	archmax, env := binary(t), []string{"HOME=" + dir, "ARCHMAX_ADDR=127.0.0.1:0"}
	command := func(args ...string) *exec.Cmd {
		c := exec.CommandContext(t.Context(), archmax, args...)
		c.Dir, c.Env, c.Stderr = dir, env, t.Output()
		return c
	}
	run := func(args ...string) []byte {
		t.Helper()
		output, err := command(args...).Output()
		must(t, err)
		return output
	}
	token := strings.TrimSpace(string(run("admin", "init", "--org", "Example", "--email", "owner@example.com")))
	server := command("serve")
	server.Stderr = nil // It logs every request.
	output, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	env = append(env, "ARCHMAX_TOKEN="+token, "ARCHMAX_SERVER="+strings.TrimSpace(line[strings.LastIndex(line, " "):]))
	return run
}

func TestAQuestionFindsAPassageThatSharesNoWordWithIt(t *testing.T) {
	dir := t.TempDir()
	archmax := signedIn(t, dir)
	archmax("kit", "create", "Handbook")
	for name, text := range handbook {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		archmax("kit", "add", "handbook", name)
	}
	search := func(query string) (paths []string) {
		var found struct{ Items []struct{ Path string } }
		must(t, json.Unmarshal(archmax("kit", "search", "handbook", query, "--json"), &found))
		for _, hit := range found.Items {
			paths = append(paths, hit.Path)
		}
		return paths
	}
	questions := map[string]string{
		"Can I get my money back?":             "refunds.md",
		"What if I have the flu?":              "sickness.md",
		"Where do guests put their cars?":      "parking.md",
		"I cannot sign in":                     "login.md",
		"How long does delivery usually take?": "shipping.md",
	}
	for question, answer := range questions {
		if slices.Contains(search(question), answer) {
			t.Fatalf("%q shares a word with %s", question, answer)
		}
	}

	archmax("kit", "embedding", "set", "handbook", "--model", "all-MiniLM-L6-v2", "--rate", "0.02",
		"--base-url", serve(t, "--embeddings", "--threads", "1", "--model", cached("minilm.gguf")))
	for tick := time.Tick(200 * time.Millisecond); ; <-tick {
		var status struct {
			Embedded int
			Error    string
			Spend    struct{ InputTokens int }
		}
		must(t, json.Unmarshal(archmax("kit", "embedding", "show", "handbook", "--json"), &status))
		if status.Error != "" {
			t.Fatal(status.Error)
		}
		if status.Embedded == len(handbook) {
			if status.Spend.InputTokens < len(handbook["prices.csv"])/2 {
				t.Errorf("only %d tokens were recorded", status.Spend.InputTokens)
			}
			break
		}
	}
	questions["PO-311"] = "shipping.md"
	for question, answer := range questions {
		paths := search(question)
		t.Logf("%q finds %v", question, paths)
		if len(paths) == 0 || paths[0] != answer {
			t.Errorf("%s is not the first", answer)
		}
	}
}
