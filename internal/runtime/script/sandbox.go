package script

import (
	_ "embed"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/script/quickjs"
	"github.com/archmax/archmax/internal/runtime/script/rewrite"
)

//go:embed prelude.js
var prelude string

const preludeName = "<sandbox>"

// preludeCode is compiled once in a worker's life.
var preludeCode string

// sandbox is the worker's side: one heap, and the script that is running in it.
type sandbox struct {
	vm                   *quickjs.VM
	begin, watch, settle quickjs.Value

	job     job
	pending int
	ending  *outcome
	value   string
}

func newSandbox() *sandbox {
	s := &sandbox{}
	s.vm = quickjs.New(s)
	var err error
	if preludeCode == "" {
		preludeCode, err = s.vm.Bytecode(preludeName, prelude)
		exitOn(err)
	}
	install, err := s.vm.Load(preludeCode)
	exitOn(err)
	controls, err := s.vm.Call(install, s.vm.HostFunction(), s.vm.String(rewrite.Handle))
	exitOn(err)
	s.begin, s.watch, s.settle = s.vm.Get(controls, "begin"), s.vm.Get(controls, "watch"), s.vm.Get(controls, "settle")
	return s
}

// do carries out a job, and gives its outcome and its value.
func (s *sandbox) do(j job, input string) (outcome, string) {
	defer s.vm.Release(s.vm.Mark())
	s.job, s.pending, s.ending, s.value = j, 0, nil, ""
	s.vm.Limit(j.Memory)

	script := rewrite.Rewrite(j.Source, j.Mode == keep)
	compiled, problems := s.compile(script)
	if j.Mode == check {
		return outcome{Problems: listProblems(script, problems)}, ""
	}
	if err := firstObstacle(j.Name, script, problems); err != nil {
		return outcome{Error: err}, ""
	}
	if err := s.run(script, compiled, input); err != nil {
		return outcome{Error: failure("SandboxError", "%v", err)}, ""
	}
	return *s.ending, s.value
}

func (s *sandbox) run(script *rewrite.Script, compiled quickjs.Value, input string) error {
	mark := s.vm.Mark()
	setting := value.JSON(map[string]any{
		"kind": s.job.Kind, "contract": s.job.Contract, "aliases": script.Aliases, "hasValue": script.HasValue,
		"tools": toolProperties(s.job.Tools, s.job.Unlisted),
	})
	if _, err := s.vm.Call(s.begin, s.vm.String(string(setting)), s.vm.String(input)); err != nil {
		return err
	}
	s.vm.Release(mark)
	completion, err := s.vm.Run(compiled)
	if err == nil {
		_, err = s.vm.Call(s.watch, completion)
	}
	for err == nil {
		s.vm.Release(mark)
		if s.vm.RunJobs(); s.ending != nil {
			break
		}
		if s.pending == 0 {
			s.ending = &outcome{Error: failure("Error", "the script awaits a promise that nothing can settle")}
			break
		}
		toHost(frame{kind: waitingFrame})
		f := <-fromHost
		s.pending--
		_, err = s.vm.Call(s.settle, s.vm.String(strconv.Itoa(int(f.number))), s.vm.String(string(f.kind)), s.vm.String(f.body), s.vm.String(f.head))
	}
	return err
}

// What the prelude sends besides frames.
const (
	endedWithNothing = 'n' // a verdict, its reason
	endedWithValue   = 'v' // a verdict, the value or the reason
	endedWithError   = 'e' // name, message, stack
)

// Receive takes a message from the prelude: a letter for its kind, then its parts.
func (s *sandbox) Receive(args []string) {
	for i, arg := range args {
		args[i] = strings.ToValidUTF8(arg, "\uFFFD") // half of a surrogate pair
	}
	switch kind := args[0][0]; kind {
	case callFrame, historyFrame:
		id, _ := strconv.Atoi(args[1])
		f := frame{kind: kind, number: uint32(id), head: args[2]}
		if len(args[3]) <= maxValueBytes {
			f.body = args[3]
		}
		s.pending++
		toHost(f)
	case consoleFrame:
		line := clip(args[1], min(s.job.ConsoleChars, maxValueBytes/utf8.UTFMax))
		toHost(frame{kind: kind, number: uint32(utf8.RuneCountInString(args[1])), body: line})
	case endedWithError:
		s.ending = &outcome{Error: thrown(args[1], args[2], args[3])}
	case endedWithNothing, endedWithValue:
		if len(args[2]) > maxValueBytes {
			s.ending = &outcome{Error: failure("RangeError", "the script's value is larger than the limit of %s", size(maxValueBytes))}
			return
		}
		s.ending, s.value = &outcome{HasValue: kind == endedWithValue, Verdict: args[1]}, args[2]
	}
}

// OutOfMemory ends the worker, so that no catch can carry on.
func (s *sandbox) OutOfMemory() {
	toHost(frame{kind: memoryFrame})
	os.Exit(1)
}

// toolProperties lists the properties of `tools` as key, tool and whether it is
// enumerable. Where two want one key, a tool's own name wins, then the first.
func toolProperties(listed, unlisted []string) [][3]any {
	properties := [][3]any{}
	taken := map[string]bool{}
	for _, name := range append(listed, unlisted...) {
		taken[name] = true
	}
	for i, name := range append(listed, unlisted...) {
		key, shown := camelCase(name), i < len(listed)
		if !taken[key] {
			taken[key] = true
			properties = append(properties, [3]any{key, name, shown})
			shown = false
		}
		properties = append(properties, [3]any{name, name, shown})
	}
	return properties
}

func camelCase(name string) string {
	var key []byte
	for i := 0; i < len(name); i++ {
		c := name[i]
		if (c == '_' || c == '-') && i+1 < len(name) && 'a' <= name[i+1] && name[i+1] <= 'z' {
			i++
			c = name[i] - 'a' + 'A'
		}
		key = append(key, c)
	}
	return string(key)
}
