package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// MaxResultChars is where a page of a file, or a listing, is cut.
const MaxResultChars = 80_000

// A Call is a call of a file tool that the policy has allowed.
type Call struct {
	Tool string
	Args map[string]any
	// Visible says which canonical paths ls, glob and grep may show; nil is all.
	Visible func(string) bool
	// Readable says which files grep may look into; nil is all.
	Readable func(string) bool
	// Raw makes read_file give a script the bare text, by default all of it.
	Raw bool
	// MaxImageBytes, above 0, makes read_file show a picture up to that size.
	MaxImageBytes int64
}

// A Result is what a file tool answers.
type Result struct {
	Text string
	// Failed marks an expected failure. Text then starts with "Error: ".
	Failed bool
	// Conflict marks a change that was refused because another writer came first.
	Conflict bool
	// Images has the canonical paths of the pictures to show after the text, or that of the PDF which the text is from.
	Images []string
}

// A request is a call whose arguments fit its tool's parameters.
type request struct {
	Call
	ctx  context.Context
	args arguments
}

type tool struct {
	name, description string
	params            []param
	// run's error is shown to the model.
	run func(*Tree, *request) (Result, error)
}

var (
	filePath  = param{name: "file_path", kind: text}
	directory = param{name: "path", kind: text, fallback: "/"}
	transfer  = []param{
		{name: "source", kind: text},
		{name: "destination", kind: text, about: "The new file's full path."},
		{name: "overwrite", kind: boolean, fallback: false},
	}
)

var tools = []tool{
	{workflow.ToolLs, "List the files and directories in one directory.", []param{directory}, (*Tree).ls},
	{workflow.ToolReadFile, "Read a page of a text file or a document (PDF, Office, e-mail), or look at a picture. A header gives the range of lines, and the next offset if more remain.", []param{
		filePath,
		{name: "offset", kind: integer, fallback: 0, about: "Lines to skip."},
		{name: "limit", kind: count, fallback: 100, about: "Lines to read."},
	}, (*Tree).readFile},
	{workflow.ToolWriteFile, "Create or replace a file, and its parent directories.", []param{
		filePath,
		{name: "content", kind: text, about: "Text, or base64 for an image, audio, video, PDF or PowerPoint file."},
	}, (*Tree).writeFile},
	{workflow.ToolEditFile, "Replace exact text in a file. old_string must occur once, unless replace_all is set.", []param{
		filePath,
		{name: "old_string", kind: text},
		{name: "new_string", kind: text},
		{name: "replace_all", kind: boolean, fallback: false},
	}, (*Tree).editFile},
	{workflow.ToolGlob, "Find files by their path relative to a directory: *.csv looks at one level, **/*.csv at all.", []param{
		{name: "pattern", kind: text},
		directory,
	}, (*Tree).glob},
	{workflow.ToolGrep, "Find lines that contain a literal, case-sensitive string (not a regular expression) in a file or under a directory.", []param{
		{name: "pattern", kind: text},
		directory,
		{name: "glob", kind: text, fallback: "", about: "Search only files that match, such as *.md."},
		{name: "max_count", kind: count, fallback: 1000, about: "Most matching lines in all."},
		{name: "output_mode", kind: text, fallback: modeContent, choices: []string{modeContent, modeFiles, modeCount}},
	}, (*Tree).grep},
	{workflow.ToolCopyFile, "Copy one file of any kind, byte for byte.", transfer, (*Tree).copyFile},
	{workflow.ToolMoveFile, "Move or rename one file.", transfer, (*Tree).moveFile},
	{workflow.ToolRemoveFile, "Delete one file.", []param{filePath}, (*Tree).removeFile},
	{workflow.ToolAppendFile, "Add text to the end of a file, creating it if need be. Safe while others write to the same file.", []param{
		filePath,
		{name: "content", kind: text, about: "Added exactly as given, so end a line with a line break."},
	}, (*Tree).appendFile},
}

// Tools returns the file tools in a fixed order.
func Tools() []*model.Tool {
	defined := make([]*model.Tool, len(tools))
	for i, t := range tools {
		defined[i] = &model.Tool{Name: t.name, Description: t.description, Parameters: schema(t.params)}
	}
	return defined
}

// IsTool reports whether Run knows the tool.
func IsTool(name string) bool { return toolIndex(name) >= 0 }

func toolIndex(name string) int {
	return slices.IndexFunc(tools, func(t tool) bool { return t.name == name })
}

// Run runs a file tool. Its error is for arguments that break the tool's
// schema, and for a cancelled context; any other failure is a Result.
func (t *Tree) Run(ctx context.Context, call Call) (Result, error) {
	i := toolIndex(call.Tool)
	if i < 0 {
		return Result{}, fmt.Errorf("%s is not a file tool", quote(call.Tool))
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	call.Args = policy.NormalizeArgs(call.Tool, call.Args)
	args, err := parseArguments(tools[i].params, call.Args)
	if err != nil {
		return Result{}, err
	}
	result, err := tools[i].run(t, &request{Call: call, ctx: ctx, args: args})
	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	}
	_, conflicts := errors.AsType[conflict](err)
	return Result{Text: "Error: " + err.Error() + ".", Failed: true, Conflict: conflicts}, nil
}

func say(format string, args ...any) (Result, error) {
	return Result{Text: fmt.Sprintf(format, args...)}, nil
}
