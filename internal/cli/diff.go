package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/analysis/revision"
)

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff <old> [new] [options]",
		Short: "List what a version may newly do",
		Long: "List what a version widens, narrows or otherwise changes. What cannot be shown to be narrower counts as widened. " +
			"Each side is a folder, or a git revision of the workspace. The new one is by default the workspace as it is.",
		Example: "archmax diff HEAD\narchmax diff origin/main --fail-on-widen\narchmax diff v1.2 v1.3 --root agents/billing\narchmax diff ../released .",
		GroupID: groupAuthor,
		Args:    takes("<old>", "[new]"),
	}
	asJSON := cmd.Flags().Bool("json", false, "Print the changes as JSON")
	failOnWiden := cmd.Flags().Bool("fail-on-widen", false, "Exit with 1 if anything is widened")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		old, err := a.versionNamed(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		config := a.config("")
		if len(args) > 1 {
			config.FS, err = a.versionNamed(cmd.Context(), args[1])
		} else {
			config.FS, err = workspaceIn(a.dir())
		}
		if err != nil {
			return err
		}
		diff, err := archmax.Diff(old, config)
		if err != nil {
			return err
		}
		if *asJSON {
			a.out.json(diff)
		} else {
			a.showDiff(diff)
		}
		if diff.Widens && *failOnWiden {
			return errReported
		}
		return nil
	}
	return cmd
}

// versionNamed opens a folder or a revision, and does not guess between the two.
func (a *app) versionNamed(ctx context.Context, name string) (fs.FS, error) {
	info, err := os.Stat(name)
	isFolder := err == nil && info.IsDir()
	commit, err := revision.Resolve(ctx, a.dir(), name)
	switch shown := brief(name, 200); {
	case isFolder && err == nil:
		return nil, usagef("%q is both a folder and a git revision; write ./%s or %s~0", shown, shown, shown)
	case isFolder:
		return workspaceIn(name)
	case errors.Is(err, revision.ErrUnknown):
		return nil, usagef("%q is neither a folder nor a git revision; in a shallow clone, fetch it first", shown)
	case err != nil:
		return nil, usagef("%q is not a folder, and cannot be read as a git revision (%v)", shown, err)
	}
	return revision.Read(ctx, a.dir(), commit, release.Parts)
}

// workspaceIn refuses a wrong folder, which would read as a version with everything removed.
func workspaceIn(dir string) (fs.FS, error) {
	files := os.DirFS(dir)
	if !slices.ContainsFunc([]string{"workflows", ".archmax"}, func(part string) bool {
		_, err := fs.Stat(files, part)
		return err == nil
	}) {
		dir, _ = filepath.Abs(dir)
		return nil, usagef("%s is no workspace, since it has no workflows/ or .archmax/", dir)
	}
	return files, nil
}

var changeMarks = map[string]span{release.Widened: red("+ "), release.Narrowed: green("- "), release.Changed: dim("~ ")}

func (a *app) showDiff(diff archmax.PermissionDiff) {
	kinds, count := make([]string, len(diff.Changes)), map[string]int{}
	for i, change := range diff.Changes {
		kinds[i] = change.Kind + "  "
		count[change.Direction]++
	}
	kinds = padded(kinds)
	for i, change := range diff.Changes {
		newWorkflow := i == 0 || change.Workflow != diff.Changes[i-1].Workflow
		if newWorkflow && change.Workflow == "" {
			a.out.heading("The workspace")
		} else if newWorkflow {
			a.out.heading(oneLine(change.Workflow))
		}
		gutter := indent
		if change.State != "" {
			if gutter = (row{plain("    ")}); newWorkflow || change.State != diff.Changes[i-1].State {
				a.out.line(plain("  "), cyan(oneLine(change.State)))
			}
		}
		mark, message := changeMarks[change.Direction], plain(oneLine(change.Message))
		if change.Path != nil {
			message.text += "\n"
			a.out.hangIn(gutter, row{mark, {mark.sgr, kinds[i]}}, message, red(oneLine(change.Path.Text)))
		} else {
			a.out.hangIn(gutter, row{mark, {mark.sgr, kinds[i]}}, message)
		}
	}
	var tally row
	for _, direction := range []string{release.Widened, release.Narrowed, release.Changed} {
		part := plain(fmt.Sprintf("%d %s", count[direction], direction))
		if count[direction] > 0 {
			part.sgr, part.text = changeMarks[direction].sgr, part.text+" ("+changeMarks[direction].text[:1]+")"
		}
		tally = append(tally, plain(", "), part)
	}
	a.out.gap()
	a.out.line(tally[1:]...)
}
