package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
)

type testFlags struct {
	asJSON, verbose, record, replay bool
	junit                           string
}

func (a *app) testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test <workflow> [filter] [options]",
		Short: "Run a workflow's cases",
		Long: "Run the cases in workflows/<workflow>/tests/, or those whose path contains the filter. " +
			"The workflow may be left out if the workspace has only one.",
		Example:           "archmax test invoices\narchmax test invoices approval --junit reports/cases.xml\narchmax test invoices --replay",
		GroupID:           groupAuthor,
		Args:              takes("[workflow]", "[filter]"),
		ValidArgsFunction: firstArgument(a.workflowNames),
	}
	var flags testFlags
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "Print the results as JSON")
	textFlag(cmd, &flags.junit, "junit", "Also write the results to this `file`, as JUnit XML")
	cmd.Flags().BoolVar(&flags.record, "record", false, "Save what the model and outside tools answer, under tests/recordings/")
	cmd.Flags().BoolVar(&flags.replay, "replay", false, "Run from those recordings, with no key or network")
	verboseFlag(cmd, &flags.verbose)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flags.record && flags.replay {
			return usagef("give --record or --replay, not both")
		}
		slug, rest, err := a.splitWorkflow(args)
		if len(rest) > 1 {
			_, err = a.workflow(args[0])
		}
		if err != nil {
			return err
		}
		return a.test(cmd.Context(), slug, optional(rest), flags)
	}
	return cmd
}

func (a *app) test(ctx context.Context, slug, filter string, flags testFlags) error {
	f := newFlow(a.err, flags.verbose)
	f.quotes = true
	config := a.config(slug)
	config.OnEvent = f.handle
	report, err := archmax.RunCases(ctx, config, archmax.CaseOptions{
		Filter: filter, Record: flags.record, Replay: flags.replay,
		OnStart: func(info archmax.AgentInfo, _ int) { a.header(info, "") },
		OnCase:  a.showCase, OnAction: f.finish, OnResult: a.showResult,
	})
	if report != nil && len(report.Results) > 0 {
		a.showRecap(report, err != nil || flags.asJSON || !a.out.terminal)
		if f.usage != nil {
			a.err.hang(nil, dim(usageLine(*f.usage)))
		}
	}
	if err != nil {
		return err
	}
	if flags.junit != "" {
		if err = writeJUnit(flags.junit, report); err != nil {
			report.ExitCode, err = exitFailure, fmt.Errorf("the JUnit report was not written: %w", err)
		}
	}
	a.showSuite(report, filter, flags.asJSON)
	if err == nil && report.ExitCode != 0 {
		return errReported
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
func (a *app) showSuite(report *archmax.SuiteReport, filter string, asJSON bool) {
	notices := a.out
	if asJSON {
		a.out.json(report)
		notices = a.err
	}
	switch {
	case report.Skipped != "":
		notices.line(plain("suite skipped — " + report.Skipped))
		return
	case len(report.Results) == 0 && filter != "":
		notices.line(plain(fmt.Sprintf("no cases matched '%s' (%d discovered)", filter, report.Discovered)))
		return
	case len(report.Results) == 0:
		a.err.hang(row{yellow("! ")}, plain(fmt.Sprintf("There is no file named *.test.yaml in workflows/%s/tests/.", report.Workflow)))
	}
	if !asJSON {
		a.out.line(tally(report))
	}
}

func tally(report *archmax.SuiteReport) span {
	text := fmt.Sprintf("%d passed, %d failed, %d skipped", report.Count("passed"), report.Count("failed"), report.Count("skipped"))
	if report.Count("failed") > 0 {
		return red(text)
	}
	return green(text)
}
