package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify <workflow> [options]",
		Short: "Prove a workflow's invariants for every path",
		Long: "Prove the rules in workflows/<workflow>/invariants.yaml for every path, whatever the model does, and print a shortest path that breaks one. " +
			"It calls no model and needs no key. The workflow may be left out if the workspace has only one.",
		GroupID:           groupAuthor,
		Args:              takes("[workflow]"),
		ValidArgsFunction: firstArgument(a.workflowNames),
	}
	asJSON := cmd.Flags().Bool("json", false, "Print the proof as JSON")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		slug, err := a.workflow(optional(args))
		if err != nil {
			return err
		}
		proof, err := archmax.Verify(a.config(slug))
		if err != nil {
			return err
		}
		if *asJSON {
			a.out.json(proof)
		}
		if proof.Diagnostics != nil {
			return &archmax.LoadError{Workflow: slug, Diagnostics: proof.Diagnostics}
		}
		if !*asJSON {
			a.showProof(proof)
		}
		if !proof.Holds {
			return errReported
		}
		return nil
	}
	return cmd
}

func (a *app) showProof(proof archmax.Proof) {
	file := filepath.Join(a.dir(), workflow.File(proof.Workflow, workflow.InvariantsFile))
	if len(proof.Invariants) == 0 {
		a.err.hang(row{yellow("! ")}, plain("There is nothing to prove, since "+file+" has no rules."))
	}
	broken := 0
	for _, finding := range proof.Invariants {
		if finding.Holds {
			a.out.hang(row{green("✔ ")}, plain(oneLine(finding.Text)))
		} else {
			broken++
			a.out.hang(row{red("✖ ")}, bold(oneLine(finding.Text)))
			a.out.line(plain("  "), cyan(oneLine(fmt.Sprintf("%s:%d", file, finding.Rule.Line))))
			a.out.hang(indent, red(oneLine(finding.Counterexample.Text)))
		}
		if finding.Note != "" {
			a.out.hang(indent, yellow(finding.Note))
		}
	}
	verdict := green("verified")
	if broken > 0 {
		verdict = red("not verified")
	}
	a.out.gap()
	a.out.line(verdict, plain(fmt.Sprintf(" — %d held, %d broken", len(proof.Invariants)-broken, broken)))
}
