package workflow

import (
	"slices"
	"strings"
)

// The built-in tools.
const (
	ToolLs         = "ls"
	ToolReadFile   = "read_file"
	ToolWriteFile  = "write_file"
	ToolEditFile   = "edit_file"
	ToolGlob       = "glob"
	ToolGrep       = "grep"
	ToolCopyFile   = "copy_file"
	ToolMoveFile   = "move_file"
	ToolRemoveFile = "remove_file"
	ToolAppendFile = "append_file"
	ToolWriteTodos = "write_todos"
	ToolEval       = "archmax_eval"
	ToolRun        = "archmax_run"

	ToolAdvance      = "archmax_advance"
	ToolReset        = "archmax_reset"
	ToolWait         = "archmax_wait"
	ToolRaise        = "archmax_raise"
	ToolGetVariables = "archmax_get_variables"
	ToolSetVariables = "archmax_set_variables"
	ToolGetHistory   = "archmax_get_history"
	ToolAddMessage   = "archmax_add_message"
)

// DelegationPrefix followed by a slug is the tool that runs that workflow.
const DelegationPrefix = "archmax_workflow_"

// StartPrefix followed by a slug is the tool that starts a session of that workflow, which runs by itself.
const StartPrefix = "archmax_start_"

// DefaultTools is the workflow-wide grant unless tools.allow_always replaces it.
var DefaultTools = []string{
	ToolLs, ToolReadFile, ToolWriteFile, ToolEditFile, ToolGlob, ToolGrep,
	ToolCopyFile, ToolMoveFile, ToolRemoveFile, ToolWriteTodos, ToolEval, ToolRun,
}

// OptionalTools are built in, and a state has one only if a grant names it.
var OptionalTools = []string{ToolAppendFile}

// IsBuiltIn reports whether the name is that of a default, optional or control tool.
func IsBuiltIn(tool string) bool {
	return slices.Contains(DefaultTools, tool) || slices.Contains(OptionalTools, tool) || slices.Contains(ControlTools, tool)
}

// ControlTools steer the session and need no grant.
var ControlTools = []string{
	ToolAdvance, ToolReset, ToolWait, ToolRaise,
	ToolGetVariables, ToolSetVariables, ToolGetHistory, ToolAddMessage,
}

var withheld = map[StateType][]string{
	Agent:  {ToolGetHistory, ToolAddMessage},
	Grader: {ToolWriteTodos, ToolEval, ToolRun, ToolWait, ToolReset, ToolAddMessage},
	Code:   {ToolWriteTodos, ToolEval, ToolRun, ToolWait, ToolReset},
}

// Withholds reports whether states of this type are never given the tool.
func (t StateType) Withholds(tool string) bool { return slices.Contains(withheld[t], tool) }

// DelegationTarget returns the workflow that a tool runs, as a sub-workflow or in a session that it starts.
func DelegationTarget(tool string) (slug string, ok bool) {
	if Starts(tool) {
		return strings.CutPrefix(tool, StartPrefix)
	}
	return strings.CutPrefix(tool, DelegationPrefix)
}

// Starts reports whether a tool starts a session that runs by itself.
func Starts(tool string) bool { return strings.HasPrefix(tool, StartPrefix) }
