package engine

import (
	"context"
	"maps"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/script"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func scriptTools() []*tool {
	return []*tool{
		{Tool: policy.Builtin(workflow.ToolEval), lane: orderedLane, evaluates: true, run: evalCode, spec: &model.Tool{
			Name: workflow.ToolEval,
			Description: "Run JavaScript, to calculate or to process files and many calls at once. You get the console output and the last expression. " +
				"Your tools, except those that steer the session, are async functions in camelCase that give strings: " +
				"`await tools.readFile({file_path})` is a file's whole text. Variables are in `args.variables`. " +
				"Declarations last for this turn. It is not Node.js: there is no fs, require, import, network or timer.",
			Parameters: schemaOf(evalFields),
		}},
		{Tool: policy.Builtin(workflow.ToolRun), lane: orderedLane, evaluates: true, run: runSkillScript, spec: &model.Tool{
			Name: workflow.ToolRun, Description: "Run a JavaScript file that belongs to a skill.", Parameters: schemaOf(runFields),
		}},
	}
}

var (
	evalFields = []field{{"code", "string", true, "The body of an async function."}}
	runFields  = []field{{"file_path", "string", true, "The script."}, {"args", "object", false, "What the script reads as `args`."}}
)

func evalCode(ctx context.Context, r *run, c *call) result {
	if err := checkFields(evalFields, c.args); err != nil {
		return failed("Error: %v.", err)
	}
	return r.evaluate(ctx, c, "eval.js", c.text("code"), nil)
}

func runSkillScript(ctx context.Context, r *run, c *call) result {
	if err := checkFields(runFields, c.args); err != nil {
		return failed("Error: %v.", err)
	}
	path := c.text("file_path")
	source := fileResult(r.tree.Run(ctx, workspace.Call{Tool: workflow.ToolReadFile, Args: map[string]any{"file_path": path}, Raw: true}))
	if !source.ok() {
		return source
	}
	args, _ := c.args["args"].(map[string]any)
	return r.evaluate(ctx, c, path, source.text, args)
}

func (r *run) evaluate(ctx context.Context, c *call, name, source string, args map[string]any) result {
	input := map[string]any{}
	maps.Copy(input, args)
	input["variables"] = r.values()
	by := &caller{role: agentScriptRole, state: c.by.state}
	ran := r.repl.Eval(ctx, r.scriptRequest(ctx, script.Agent, by, name, source, input))
	if ran.Err != nil {
		return failed("%s", ran.Text())
	}
	return succeeded(ran.Text())
}
