// Package cases reads and runs a workflow's test cases: scripted conversations
// on the real engine, with assertions between their steps.
package cases

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	codeInvalid = "case.invalid"
	codeTrigger = "case.trigger"
	codeFixture = "case.fixture"
	codeNoJudge = "case.no-judge"
	codeState   = "case.state"
)

// A testCase is one file, as far as it could be read.
type testCase struct {
	// file is relative to the workspace.
	file, id           string
	title, description string
	skip               string
	trigger            string
	variables          map[string]any
	clock              time.Time
	seeds              []seed
	mocks              []mock
	realTools          []string
	steps              []step

	findings []diag.Diagnostic
	// malformed tells a file that is no case from a case that cannot start.
	malformed bool
}

// problem joins the errors among the findings, one a line, or is nil.
func (c *testCase) problem() error {
	var all []error
	for _, d := range c.findings {
		if d.Severity == diag.Error {
			all = append(all, fmt.Errorf("%s: %s", d.Place(), d.Message))
		}
	}
	return errors.Join(all...)
}

// Check finds all that is wrong with a workflow's cases without running them.
func Check(authored fs.FS, w *workflow.Workflow) []diag.Diagnostic {
	s := newSuite(authored, w)
	files, err := discover(s.authored, s.dir)
	if err != nil {
		return []diag.Diagnostic{unreadable(s.dir, err)}
	}
	var findings []diag.Diagnostic
	for _, file := range files {
		findings = append(findings, s.load(file).findings...)
	}
	return findings
}

// A suite is the tests folder of one workflow.
type suite struct {
	authored fs.FS
	workflow *workflow.Workflow
	dir      string
	states   []string
	// delegated holds the states of sub-workflows, once a case has asked for them.
	delegated map[string]bool
}

func newSuite(authored fs.FS, w *workflow.Workflow) *suite {
	s := &suite{authored: authored, workflow: w, dir: workflow.File(w.Slug, testsFolder)}
	for _, state := range w.States {
		s.states = append(s.states, state.Slug)
	}
	return s
}

// discover lists the case files in path order.
const testsFolder = "tests"

// Any reports whether a workflow has a case.
func Any(authored fs.FS, slug string) bool {
	files, _ := discover(authored, workflow.File(slug, testsFolder)) // one that cannot be read has none that could run
	return len(files) > 0
}

func discover(authored fs.FS, dir string) ([]string, error) {
	var files []string
	err := fs.WalkDir(authored, dir, func(file string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if _, isCase := cutEnding(file); err == nil && isCase && !entry.IsDir() {
			files = append(files, file)
		}
		return err
	})
	slices.Sort(files)
	return files, err
}

func cutEnding(file string) (stem string, isCase bool) {
	if stem, isCase = strings.CutSuffix(file, ".test.yaml"); isCase {
		return stem, true
	}
	return strings.CutSuffix(file, ".test.yml")
}

func (s *suite) load(file string) *testCase {
	text, err := textfile.Read(s.authored, file)
	if err != nil {
		return &testCase{file: file, findings: []diag.Diagnostic{unreadable(file, err)}, malformed: true}
	}
	return s.parse(file, text)
}

func unreadable(file string, err error) diag.Diagnostic {
	return diag.Diagnostic{Severity: diag.Error, Code: codeInvalid, File: file, Message: fmt.Sprintf("This cannot be read: %v.", err)}
}

// canAwait reports whether a sub-workflow, at any depth, has the state. If some grant
// asks about its calls, the answers approve and reject count too.
func (s *suite) canAwait(state string) bool {
	if s.delegated != nil {
		return s.delegated[state]
	}
	s.delegated = map[string]bool{}
	seen := map[string]bool{s.workflow.Slug: true}
	for queue := []*workflow.Workflow{s.workflow}; len(queue) > 0; queue = queue[1:] {
		grants := slices.Clone(queue[0].Access.AllowTools)
		for _, state := range queue[0].States {
			s.delegated[state.Slug] = true
			grants = append(grants, state.Access.AllowTools...)
		}
		for _, grant := range grants {
			if grant.Ask != nil {
				s.delegated[session.Approve], s.delegated[session.Reject] = true, true
			}
			if slug, delegates := workflow.DelegationTarget(grant.Tool); delegates && !seen[slug] {
				seen[slug] = true
				if child, _ := workflow.Load(s.authored, slug); child != nil {
					queue = append(queue, child)
				}
			}
		}
	}
	return s.delegated[state]
}
