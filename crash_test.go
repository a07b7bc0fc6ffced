package archmax_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/archmax/archmax"
)

// The errand has an effect in each kind of place that can be cut off: the
// agent's calls, a sub-workflow, a hook and a code state.
var errand = files("workflows/errand/workflow.yaml", `
instructions: Run the errand.
tools: { allow_always: [stamp, write_file, archmax_workflow_courier] }
states:
  pack: { triggers: { manual: }, instructions: Pack., on_error: review, transitions: [{ to: review, description: Packed }] }
  review: { type: human, instructions: Send it?, transitions: [{ to: post, description: Yes }] }
  post: { type: code, script: scripts/post.js, on_error: done, transitions: [{ to: done }] }
  done: { instructions: Report., after: { script: hooks/log.js } }`,
	"workflows/errand/scripts/post.js", `await tools.stamp({ once: "post" }); await tools.archmaxAdvance({ to: "done", reason: "Posted" })`,
	"workflows/errand/hooks/log.js", `await tools.stamp({ once: "hook" }); ok()`,
	"workflows/courier/workflow.yaml", `states: { carry: { triggers: { manual: }, instructions: Carry., tools: { allow: [stamp] } } }`,
)

const errandScript = `
replies:
  - { state: pack, after: user, call: [stamp: {}, stamp: {}, write_file: { file_path: scratchpad/label, content: Fragile }] }
  - { state: pack, after: write_file, call: [stamp: {}, archmax_workflow_courier: {}] }
  - { state: pack, after: archmax_workflow_courier, call: [stamp: {}, archmax_advance: { to: review, reason: Packed }] }
  - { state: pack, call: { archmax_advance: { to: review, reason: Packed } } }
  - { state: carry, after: user, call: [stamp: {}] }
  - { purpose: [agent, reply], say: Done. }`

// errandConfig writes each effect as a line of dir/effects.
func errandConfig(dir string) archmax.Config {
	type stamp struct {
		Once string `json:"once,omitempty"`
	}
	return archmax.Config{
		FS: errand, Root: dir, Workflow: "errand", Env: []string{}, Model: must(archmax.ScriptedModel(errandScript)),
		Tools: []archmax.Tool{archmax.NewTool("stamp", "Stamps.", func(ctx context.Context, args stamp) (string, error) {
			if args.Once == "" {
				args.Once = archmax.CallFrom(ctx).CallID
			}
			effects := must(os.OpenFile(filepath.Join(dir, "effects"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
			_, err := effects.WriteString(args.Once + "\n")
			return "Stamped.", errors.Join(err, effects.Close())
		})},
	}
}

// finishErrand takes the session from wherever it stands to its end.
func finishErrand(ctx context.Context, agent *archmax.Agent, acknowledge func(*archmax.Outcome)) error {
	for {
		var outcome *archmax.Outcome
		switch s, err := agent.Session(ctx, "s"); {
		case errors.Is(err, archmax.ErrNotFound):
			outcome, err = agent.Send(ctx, archmax.Firing{SessionID: "s", Message: "Go"})
			if err != nil {
				return err
			}
		case err != nil:
			return err
		case s.Resumable:
			if outcome, err = agent.Resume(ctx, "s"); err != nil {
				return err
			}
		case s.Decision != nil:
			if outcome, err = agent.Decide(ctx, "s", archmax.Choice{To: "post"}); err != nil {
				return err
			}
		case s.WorkflowState == "done":
			return nil
		default:
			return fmt.Errorf("the session is stuck: %+v", s)
		}
		acknowledge(outcome)
	}
}

func TestMain(m *testing.M) {
	if dir := os.Getenv("ERRAND_DIR"); dir != "" {
		runErrand(dir)
	}
	m.Run()
}

// runErrand prints each event, and what each one promises to be stored.
func runErrand(dir string) {
	if bytes, err := strconv.ParseUint(os.Getenv("ERRAND_DISK"), 10, 64); err == nil {
		must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bytes, Max: bytes}))
	}
	c := errandConfig(dir)
	c.OnEvent = func(e archmax.Event) {
		if e.Type == "tool-result" && e.Origin == "" && e.SessionID == "s" {
			fmt.Println("result", e.CallID, e.Status)
		} else if e.SessionID != "" {
			fmt.Println("event", e.Type)
		}
	}
	ctx := context.Background()
	err := finishErrand(ctx, must(archmax.New(ctx, c)), func(o *archmax.Outcome) { fmt.Println("messages", len(o.Messages)) })
	fmt.Println("ended", err)
	syscall.Exit(0) // os.Exit would wait a second for the race detector
}

func errandProcess(dir string, env ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(env, "ERRAND_DIR="+dir), os.Stderr
	return cmd
}

// checkRecovery holds a session that was cut off to what its process had printed.
func checkRecovery(t *testing.T, dir string, printed []string) {
	agent := newAgent(t, errandConfig(dir))
	if _, err := agent.Sessions(t.Context()); err != nil {
		t.Fatal(err)
	}
	stored, _ := agent.Transcript(t.Context(), "s")
	for _, line := range printed {
		switch words := strings.Fields(line); words[0] {
		case "messages":
			if len(stored.Messages) < must(strconv.Atoi(words[1])) {
				t.Errorf("%q was acknowledged, and %d are stored", line, len(stored.Messages))
			}
		case "result":
			if !slices.ContainsFunc(stored.Messages, func(m archmax.TranscriptMessage) bool { return m.ID == words[1] }) {
				t.Errorf("%q was announced and is not stored", line)
			}
		}
	}
	if err := finishErrand(t.Context(), agent, func(*archmax.Outcome) {}); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(filepath.Join(dir, "effects"))
	effects := slices.Sorted(strings.FieldsSeq(string(data)))
	if len(slices.Compact(slices.Clone(effects))) != len(effects) {
		t.Errorf("a call ran twice: %s", effects)
	}
}

func TestAKilledProcessLosesNothingAndRepeatsNothing(t *testing.T) {
	whole := strings.Count(string(must(errandProcess(t.TempDir()).Output())), "\n")
	random := rand.New(rand.NewPCG(2, 200))
	for round := range 200 {
		lines, delay := random.IntN(whole), time.Duration(random.IntN(400))*time.Microsecond
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			process := errandProcess(dir)
			output := bufio.NewScanner(must(process.StdoutPipe()))
			// A worker that is just starting shares the session's lock. Workers
			// inherit this pipe too, so it closes when the last of them is gone.
			gone, alive, _ := os.Pipe()
			defer gone.Close()
			process.ExtraFiles = []*os.File{alive}
			must(0, errors.Join(process.Start(), alive.Close()))
			var printed []string
			for output.Scan() {
				if printed = append(printed, output.Text()); len(printed) == lines+1 {
					time.AfterFunc(delay, func() { _ = process.Process.Kill() })
				}
			}
			_ = process.Wait()
			must(io.ReadAll(gone))
			checkRecovery(t, dir, printed)
		})
	}
}

// A limit on file sizes makes the kernel cut a write short, as a full disk does.
func TestAFullDiskIsReportedAndTheSessionGoesOnLater(t *testing.T) {
	whole := t.TempDir()
	must(errandProcess(whole).Output())
	size := must(os.Stat(filepath.Join(whole, "sessions/s/checkpoints/journal"))).Size()
	for bytes := int64(0); bytes < size-50; bytes += 97 {
		t.Run(fmt.Sprint(bytes), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			printed := strings.Split(strings.TrimSpace(string(must(errandProcess(dir, fmt.Sprint("ERRAND_DISK=", bytes)).Output()))), "\n")
			if last := printed[len(printed)-1]; !strings.Contains(last, "store the session") || !strings.Contains(last, "file too large") {
				t.Errorf("it %s", last)
			}
			checkRecovery(t, dir, printed)
		})
	}
}
