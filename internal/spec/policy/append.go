package policy

import "github.com/archmax/archmax/internal/spec/workflow"

// judgedAs gives the other tools whose denials and invariants also bind a tool. An append
// creates a file as write_file does and changes one as edit_file does, so it is no way round either.
func judgedAs(tool string) []string {
	if tool == workflow.ToolAppendFile {
		return []string{workflow.ToolWriteFile, workflow.ToolEditFile}
	}
	return nil
}

// hostRulesOfOthers blocks a call that the host would block under a name in judgedAs.
func (d *decision) hostRulesOfOthers() *Verdict {
	for _, name := range judgedAs(d.Tool.Name) {
		other := *d
		other.Tool = Builtin(name)
		if verdict := other.hostRules(); verdict != nil && !verdict.Allowed {
			return verdict
		}
	}
	return nil
}
