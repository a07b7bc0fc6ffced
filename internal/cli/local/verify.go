package local

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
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
	broken := 0
	for _, finding := range proof.Invariants {
		if finding.Holds {
			w.Out.Paragraph(term.Row{term.Green("✔ ")}, term.Plain(term.OneLine(finding.Text)))
		} else {
			broken++
			w.Out.Paragraph(term.Row{term.Red("✖ ")}, term.Bold(term.OneLine(finding.Text)))
			w.Out.Line(term.Plain("  "), term.Cyan(term.OneLine(fmt.Sprintf("%s:%d", file, finding.Rule.Line))))
			w.Out.Paragraph(term.Indent, term.Red(term.OneLine(finding.Counterexample.Text)))
		}
		if finding.Note != "" {
			w.Out.Paragraph(term.Indent, term.Yellow(finding.Note))
		}
	}
	verdict := term.Green("verified")
	if broken > 0 {
		verdict = term.Red("not verified")
	}
	w.Out.BlankLine()
	w.Out.Line(verdict, term.Plain(fmt.Sprintf(" — %d held, %d broken", len(proof.Invariants)-broken, broken)))
}
