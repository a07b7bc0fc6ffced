package policy

import "github.com/archmax/archmax/internal/spec/workflow"

// judgedAs returns the other tools whose denials and invariants also apply to a tool. append_file can create a file
// like write_file and change one like edit_file, so it must not get around their rules.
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
