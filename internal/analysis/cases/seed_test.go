package cases

import (
	"io/fs"
	"testing"
)

func (s *studio) filesOf(sessionID string) map[string]string {
	journal := must(s.setup.Store.Hold(s.t.Context(), sessionID))
	files := map[string]string{}
	err := fs.WalkDir(journal.Files(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = string(must(fs.ReadFile(journal.Files(), name)))
		}
		return err
	})
	same(s.t, "errors", []error{err, journal.Release()}, []error{nil, nil})
	return files
}

func TestSeededFilesAreThereForTheFirstStep(t *testing.T) {
	s := newStudio(t, "states: { intake: { triggers: { manual: { requires: [{ name: photo, type: file }] } } } }", potteryReplies)
	s.write(testsDir+"fixtures/bowl.png", "\xef\xbb\xbf\x00\r\n")
	s.write(testsDir+"deep/down.test.yaml", heading+`variables: { photo: scratchpad/bowl.png }
workspace:
  scratchpad/bowl.png: { from: ./fixtures/bowl.png }
  /notes/./a.txt: " as it is "
  order.json: { from: Guild, id: 9007199254740993, bowls: [<1>] }
  nothing.json:
steps: [{ send: Hello }, { succeeded: true }]`)
	result := s.suite().Results[0]
	same(t, "failures", result.Verdict.Failures, []string{})
	same(t, "files", s.filesOf(result.SessionID), map[string]string{
		"scratchpad/bowl.png": "\xef\xbb\xbf\x00\r\n",
		"notes/a.txt":         " as it is ",
		"order.json":          "{\n  \"from\": \"Guild\",\n  \"id\": 9007199254740993,\n  \"bowls\": [\n    \"<1>\"\n  ]\n}",
		"nothing.json":        "null",
	})
}

func TestOneBadTargetKeepsAllFromBeingWritten(t *testing.T) {
	for _, target := range []string{"skills/glaze/SKILL.md", "AGENTS.md", "Scratchpad/b", "scratchpad", "checkpoints/b", "./scratchpad/a", "workflows/b"} {
		s := newStudio(t, pottery, potteryReplies)
		result := s.play("workspace: { scratchpad/a: x, " + target + ": y }")
		contains(t, result.Error, "one.test.yaml:3:", "cannot seed '"+target+"'")
		same(t, "files", s.filesOf(result.SessionID), map[string]string{})
	}
}
