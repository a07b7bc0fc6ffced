package local

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
)

type testFlags struct {
	asJSON, verbose, record, replay bool
	junit                           string
}

func (w *workspace) testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test <workflow> [filter] [options]",
		Short: "Run a workflow's cases",
		Long: "Run the cases in workflows/<workflow>/tests/, or those whose path contains the filter. " +
			"The workflow may be left out if the workspace has only one.",
		Example:           "archmax test invoices\narchmax test invoices approval --junit reports/cases.xml\narchmax test invoices --replay",
		GroupID:           command.GroupAuthor,
		Args:              command.Args("[workflow]", "[filter]"),
		ValidArgsFunction: command.CompleteFirst(w.workflowNames),
	}
	var flags testFlags
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "Print the results as JSON")
	command.TextFlag(cmd, &flags.junit, "junit", "Also write the results to this `file`, as JUnit XML")
	cmd.Flags().BoolVar(&flags.record, "record", false, "Save what the model and outside tools answer, under tests/recordings/")
	cmd.Flags().BoolVar(&flags.replay, "replay", false, "Run from those recordings, with no key or network")
	verboseFlag(cmd, &flags.verbose)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flags.record && flags.replay {
			return command.Usagef("give --record or --replay, not both")
		}
		slug, rest, err := w.splitWorkflow(args)
		if len(rest) > 1 {
			_, err = w.workflow(args[0])
		}
		if err != nil {
			return err
		}
		return w.test(cmd.Context(), slug, command.FirstArg(rest), flags)
	}
	return cmd
}

func (w *workspace) test(ctx context.Context, slug, filter string, flags testFlags) error {
	p := newProgress(w.Err, flags.verbose)
	p.quotes = true
	config := w.config(slug)
	config.OnEvent = p.handle
	report, err := archmax.RunCases(ctx, config, archmax.CaseOptions{
		Filter: filter, Record: flags.record, Replay: flags.replay,
		OnStart: func(info archmax.AgentInfo, _ int) { w.header(info, "") },
		OnCase:  w.showCase, OnAction: p.finish, OnResult: w.showResult,
	})
	if report != nil && len(report.Results) > 0 {
		w.showRecap(report, err != nil || flags.asJSON || !w.Out.Terminal)
		if p.usage != nil {
			w.Err.Paragraph(nil, term.Dim(usageLine(*p.usage)))
		}
	}
	if err != nil {
		return err
	}
	if flags.junit != "" {
		if err = writeJUnit(flags.junit, report); err != nil {
			report.ExitCode, err = 1, fmt.Errorf("the JUnit report was not written: %w", err)
		}
	}
	w.showSuite(report, filter, flags.asJSON)
	if err == nil && report.ExitCode != 0 {
		return command.ErrReported
	}
	return err
}

func writeJUnit(file string, report *archmax.SuiteReport) error {
	var document bytes.Buffer
	if err := report.WriteJUnit(&document); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, document.Bytes(), 0o666)
}

// showSuite prints the command's result.
func (w *workspace) showSuite(report *archmax.SuiteReport, filter string, asJSON bool) {
	notices := w.Out
	if asJSON {
		w.Out.JSON(report)
		notices = w.Err
	}
	switch {
	case report.Skipped != "":
		notices.Line(term.Plain("suite skipped — " + report.Skipped))
		return
	case len(report.Results) == 0 && filter != "":
		notices.Line(term.Plain(fmt.Sprintf("no cases matched '%s' (%d discovered)", filter, report.Discovered)))
		return
	case len(report.Results) == 0:
		w.Err.Paragraph(term.Row{term.Yellow("! ")}, term.Plain(fmt.Sprintf("There is no file named *.test.yaml in workflows/%s/tests/.", report.Workflow)))
	}
	if !asJSON {
		w.Out.Line(tally(report))
	}
}

func tally(report *archmax.SuiteReport) term.Span {
	text := fmt.Sprintf("%d passed, %d failed, %d skipped", report.Count("passed"), report.Count("failed"), report.Count("skipped"))
	if report.Count("failed") > 0 {
		return term.Red(text)
	}
	return term.Green(text)
}
