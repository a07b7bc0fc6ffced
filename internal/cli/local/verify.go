package local

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func (w *workspace) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify <workflow> [options]",
		Short: "Prove a workflow's invariants for every path",
		Long: "Prove the rules in workflows/<workflow>/invariants.yaml for every path, whatever the model does, and print a shortest path that breaks one. " +
			"It calls no model and needs no key. The workflow may be left out if the workspace has only one.",
		GroupID:           command.GroupAuthor,
		Args:              command.Args("[workflow]"),
		ValidArgsFunction: command.CompleteFirst(w.workflowNames),
	}
	asJSON := cmd.Flags().Bool("json", false, "Print the proof as JSON")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		slug, err := w.workflow(command.FirstArg(args))
		if err != nil {
			return err
		}
		proof, err := archmax.Verify(w.config(slug))
		if err != nil {
			return err
		}
		if *asJSON {
			w.Out.JSON(proof)
		}
		if proof.Diagnostics != nil {
			return &archmax.LoadError{Workflow: slug, Diagnostics: proof.Diagnostics}
		}
		if !*asJSON {
			w.showProof(proof)
		}
		if !proof.Holds {
			return command.ErrReported
		}
		return nil
	}
	return cmd
}

func (w *workspace) showProof(proof archmax.Proof) {
	file := filepath.Join(w.Dir(), workflow.File(proof.Workflow, workflow.InvariantsFile))
	if len(proof.Invariants) == 0 {
		w.Err.Paragraph(term.Row{term.Yellow("! ")}, term.Plain("There is nothing to prove, since "+file+" has no rules."))
	}
	count := map[string]int{}
	for _, finding := range proof.Invariants {
		count[finding.Status]++
		w.showFinding(finding, file)
	}
	verdict, tally := term.Green("verified"), fmt.Sprintf(" — %d held, %d broken", count[release.Proved], count[release.Broken])
	if count[release.Enforced] > 0 {
		tally += fmt.Sprintf(", %d left to the engine", count[release.Enforced])
	}
	w.Out.BlankLine()
	if !proof.Holds {
		verdict = term.Red("not verified")
		w.Out.Paragraph(nil, term.Plain("The engine enforces a broken rule too, so it would refuse these calls."))
	}
	w.Out.Line(verdict, term.Plain(tally))
}

func (w *workspace) showFinding(finding archmax.InvariantFinding, file string) {
	switch text := term.OneLine(finding.Text); finding.Status {
	case release.Proved:
		w.Out.Paragraph(term.Row{term.Green("✔ ")}, term.Plain(text))
	case release.Enforced:
		w.Out.Paragraph(term.Row{term.Cyan("● ")}, term.Plain(text))
		w.Out.Paragraph(term.Indent, term.Dim("A total cannot be proved beforehand. The engine checks it before each call."))
	default:
		w.Out.Paragraph(term.Row{term.Red("✖ ")}, term.Bold(text))
		w.Out.Line(term.Plain("  "), term.Cyan(term.OneLine(fmt.Sprintf("%s:%d", file, finding.Rule.Line))))
		w.Out.Paragraph(term.Indent, term.Red(term.OneLine(finding.Counterexample.Text)))
	}
	if finding.Reason != "" {
		w.Out.Paragraph(term.Indent, term.Plain(term.OneLine(finding.Reason)))
	}
	if finding.Note != "" {
		w.Out.Paragraph(term.Indent, term.Yellow(finding.Note))
	}
}
