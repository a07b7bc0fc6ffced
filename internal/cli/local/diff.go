package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/analysis/revision"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
)

func (w *workspace) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff <old> [new] [options]",
		Short: "List what a version may newly do",
		Long: "List what a version widens, narrows or otherwise changes. What cannot be shown to be narrower counts as widened. " +
			"Each side is a folder, or a git revision of the workspace. The new one is by default the workspace as it is.",
		Example: "archmax diff HEAD\narchmax diff origin/main --fail-on-widen\narchmax diff v1.2 v1.3 --root agents/billing\narchmax diff ../released .",
		GroupID: command.GroupAuthor,
		Args:    command.Args("<old>", "[new]"),
	}
	asJSON := cmd.Flags().Bool("json", false, "Print the changes as JSON")
	failOnWiden := cmd.Flags().Bool("fail-on-widen", false, "Exit with 1 if anything is widened")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		old, err := w.versionNamed(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		config := w.config("")
		if len(args) > 1 {
			config.FS, err = w.versionNamed(cmd.Context(), args[1])
		} else {
			config.FS, err = workspaceIn(w.Dir())
		}
		if err != nil {
			return err
		}
		diff, err := archmax.Diff(old, config)
		if err != nil {
			return err
		}
		if *asJSON {
			w.Out.JSON(diff)
		} else {
			view.PermissionDiff(w.Out, diff)
		}
		if diff.Widens && *failOnWiden {
			return command.ErrReported
		}
		return nil
	}
	return cmd
}

// versionNamed opens a folder or a git revision. It refuses a name that could be either.
func (w *workspace) versionNamed(ctx context.Context, name string) (fs.FS, error) {
	info, err := os.Stat(name)
	isFolder := err == nil && info.IsDir()
	commit, err := revision.Resolve(ctx, w.Dir(), name)
	switch shown := term.Shorten(name, 200); {
	case isFolder && err == nil:
		return nil, command.Usagef("%q is both a folder and a git revision; write ./%s or %s~0", shown, shown, shown)
	case isFolder:
		return workspaceIn(name)
	case errors.Is(err, revision.ErrUnknown):
		return nil, command.Usagef("%q is neither a folder nor a git revision; in a shallow clone, fetch it first", shown)
	case err != nil:
		return nil, command.Usagef("%q is not a folder, and cannot be read as a git revision (%v)", shown, err)
	}
	files, err := revision.Read(ctx, w.Dir(), commit, release.Parts)
	if err != nil {
		return nil, err
	}
	if documents := release.Documents(files); documents != nil {
		return revision.Read(ctx, w.Dir(), commit, slices.Concat(release.Parts, documents))
	}
	return files, nil
}

// workspaceIn opens a folder. It refuses one that is not a workspace, which would look like a version with everything
// removed.
func workspaceIn(dir string) (fs.FS, error) {
	files := os.DirFS(dir)
	if !slices.ContainsFunc([]string{"workflows", ".archmax"}, func(part string) bool {
		_, err := fs.Stat(files, part)
		return err == nil
	}) {
		dir, _ = filepath.Abs(dir)
		return nil, command.Usagef("%s is no workspace, since it has no workflows/ or .archmax/", dir)
	}
	return files, nil
}
