package workspace_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
	"github.com/archmax/archmax/internal/testenv/texts"
)

func TestWriting(t *testing.T) {
	f := newFixture(t, nil)
	f.want(`write_file {"file_path":"logs/may/1.txt","content":"old"}`, "Successfully wrote to 'logs/may/1.txt'")
	f.want(`write_file {"path":"/logs//may/1.txt","content":"calm\r\n"}`, "Successfully wrote to '/logs//may/1.txt'")
	f.want(`write_file {"file_path":"a.pdf","content":"AAEC\n/w==\n"}`, "Successfully wrote to 'a.pdf'")
	f.wantError(`write_file {"file_path":"b.pdf","content":"plain text!"}`, "base64")
	f.wantError(`write_file {"file_path":"logs/may/1.txt/x","content":""}`, "lies under a file")
	for _, dir := range []string{"logs", "", "scratchpad", "scratchpad/attachments", "large_tool_results"} {
		f.wantError(`write_file {"file_path":"`+dir+`","content":""}`, "is a directory")
	}
	for _, name := range []string{"checkpoints/x", "Artifacts/x", "conversation_history/x"} {
		f.wantError(`write_file {"file_path":"`+name+`","content":""}`, "belongs to the runtime")
	}
	for _, name := range []string{strings.Repeat("n", 256), strings.Repeat("d/", 64) + "f", strings.Repeat(strings.Repeat("n", 205)+"/", 5)} {
		f.wantError(`write_file {"file_path":"`+name+`","content":""}`, "is too long")
	}
	f.wantError(`write_file {"file_path":"Scratchpad/x","content":""}`, "letter case")
	f.wantStored(files{"logs/may/1.txt": "calm\r\n", "a.pdf": "\x00\x01\x02\xff"})
}

func TestEditing(t *testing.T) {
	for _, c := range []struct{ name, before, args, answer, after string }{
		{"one", "a.c $1", `"old_string":"a.c","new_string":"$0"`, "Successfully replaced 1 occurrence(s) in 'f'", "$0 $1"},
		{"all", "x x x", `"old_string":"x","new_string":"","replace_all":true`, "Successfully replaced 3 ", "  "},
		{"several", "x x x", `"old_string":"x","new_string":"y"`, "Error: 'f' contains old_string 3 times", "x x x"},
		{"none", "abc", `"old_string":"a.c","new_string":"y"`, "Error: 'f' does not contain", "abc"},
		{"empty old", "abc", `"old_string":"","new_string":"y"`, "Error: 'f' is not empty", "abc"},
		{"empty file", "", `"old_string":"","new_string":"y"`, "Successfully replaced 1 ", "y"},
		{"CRLF", "a\r\nb\r\nc\r\n", `"old_string":"a\nb","new_string":"b\na"`, "Successfully", "b\r\na\r\nc\r\n"},
		{"CR", "a\rb\rc\r", `"old_string":"a\nb","new_string":"b\na"`, "Successfully", "b\ra\rc\r"},
		{"other bytes stay", "\xe9 a", `"old_string":"a","new_string":"b"`, "Successfully", "\xe9 b"},
		{"binary", "a\x00", `"old_string":"a","new_string":"b"`, "Error: 'f' is a binary file", "a\x00"},
		{"growth", strings.Repeat("a", 4000), `"old_string":"a","replace_all":true,"new_string":"` + strings.Repeat("b", 4000) + `"`,
			"Error: 'f' would grow past the limit", strings.Repeat("a", 4000)},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, files{"f": c.before})
			if got := f.run(`edit_file {"file_path":"f",` + c.args + `}`); !strings.HasPrefix(got, c.answer) {
				t.Errorf("got %q, want %q", got, c.answer)
			}
			if got := f.stored()["f"]; got != c.after {
				t.Errorf("the file holds %.50q, want %.50q", got, c.after)
			}
		})
	}
	f := newFixture(t, files{"big": strings.Repeat("a", workspace.MaxTextBytes) + "b"})
	f.wantError(`edit_file {"file_path":"big","old_string":"b","new_string":""}`, "too large to edit")
	f.wantError(`edit_file {"file_path":"none","old_string":"","new_string":"x"}`, "does not exist")
}

func TestConcurrentEditsAllLand(t *testing.T) {
	f := newFixture(t, files{"f": "0 1 2 3 4 5 6 7"})
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() { f.run(fmt.Sprintf(`edit_file {"file_path":"f","old_string":"%d","new_string":"x"}`, i)) })
	}
	group.Wait()
	f.wantStored(files{"f": "x x x x x x x x"})
}

func TestCopyingMovingAndRemoving(t *testing.T) {
	f := newFixture(t, files{"a.bin": "\x00\xff", "b": "old", "dir/c": "c"}, workspace.Mount{Name: "charts", FS: texts.FS(files{"bay": "depths"})})
	f.want(`copy_file {"source":"a.bin","destination":"new/a.bin"}`, "Copied 'a.bin' to 'new/a.bin' (2 B).")
	f.wantError(`copy_file {"source":"a.bin","destination":"b"}`, "Set overwrite")
	f.wantError(`move_file {"source":"a.bin","destination":"b"}`, "Set overwrite")
	f.wantError(`move_file {"source":"b","destination":"/x/../b","overwrite":true}`, "the same file")
	f.wantError(`copy_file {"source":"none","destination":"x"}`, "does not exist")
	f.wantError(`copy_file {"source":"dir","destination":"x"}`, "'dir' is a directory")
	f.wantError(`move_file {"source":"b","destination":"dir","overwrite":true}`, "'dir' is a directory")
	f.wantError(`move_file {"source":"charts/bay","destination":"x"}`, "read-only")
	f.wantError(`move_file {"source":"b","destination":"charts/b"}`, "read-only")
	f.want(`copy_file {"source":"charts/bay","destination":"bay"}`, "Copied 'charts/bay' to 'bay' (6 B).")
	f.want(`move_file {"source":"a.bin","destination":"b","overwrite":true}`, "Moved 'a.bin' to 'b' (2 B).")
	f.wantError(`remove_file {"file_path":"dir"}`, "is a directory")
	f.want(`remove_file {"file_path":"dir/c"}`, "Removed 'dir/c'.")
	f.wantError(`remove_file {"file_path":"dir/c"}`, "does not exist")
	f.wantStored(files{"b": "\x00\xff", "new/a.bin": "\x00\xff", "bay": "depths"})
}

func TestMovingAFileOntoItselfThroughTwoMountsKeepsIt(t *testing.T) {
	dir, memory := t.TempDir(), folder.NewMemory()
	for _, pair := range [][2]folder.Writable{{folder.Dir(dir), folder.Dir(dir)}, {memory, memory}} {
		f := newFixture(t, nil, workspace.Mount{Name: "a", FS: pair[0], Writable: true}, workspace.Mount{Name: "b", FS: pair[1], Writable: true})
		f.want(`write_file {"file_path":"a/f","content":"kept"}`, "Successfully wrote to 'a/f'")
		f.wantError(`move_file {"source":"a/f","destination":"b/f","overwrite":true}`, "the same file")
		f.want(`read_file {"file_path":"b/f"}`, "@@ lines 1-1 of 1 @@", "kept")
	}
}

func TestBadArgumentsNameTheField(t *testing.T) {
	f := newFixture(t, nil)
	for line, want := range map[string]string{
		`read_file {}`:                                               "'file_path' is required",
		`read_file {"file_path":["a"]}`:                              `'file_path' must be a string, got ["a"]`,
		`read_file {"file_path":"a","limit":0}`:                      "'limit' must be a whole number from 1 up",
		`read_file {"file_path":"a","offset":1.5}`:                   "'offset' must be a whole number",
		`read_file {"file_path":"a","offset":"NaN"}`:                 "'offset' must be a whole number",
		`write_file {"file_path":"a","content":{}}`:                  "'content' must be a string",
		`copy_file {"source":"a","destination":"b","overwrite":"y"}`: "'overwrite' must be true or false",
		`grep {"pattern":"a","output_mode":"all"}`:                   "'output_mode' must be one of content, files_with_matches, count",
		`write_todos {}`:                                             "is not a file tool",
	} {
		if _, err := f.call(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", line, err, want)
		}
	}
}

func TestEveryToolHasASchemaThatThePolicyAgreesWith(t *testing.T) {
	var names []string
	for _, tool := range workspace.Tools() {
		names = append(names, tool.Name)
		var schema jsonschema.Schema
		must(t, json.Unmarshal(tool.Parameters, &schema))
		_, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
		must(t, err)
		paths := policy.Builtin(tool.Name).Paths
		if !workspace.IsTool(tool.Name) || len(paths) == 0 {
			t.Errorf("%s is not known as a file tool", tool.Name)
		}
		for _, arg := range paths {
			if schema.Properties[arg.Name] == nil {
				t.Errorf("%s has no parameter %s", tool.Name, arg.Name)
			}
		}
	}
	if want := slices.Concat(workflow.DefaultTools[:9], workflow.OptionalTools); !slices.Equal(names, want) || workspace.IsTool(workflow.ToolWriteTodos) {
		t.Errorf("got %v, want %v", names, want)
	}
}
