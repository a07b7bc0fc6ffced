package server

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/app"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
)

func adminCommand(env *command.Env) *cobra.Command {
	return command.Parent("admin", "Set up, back up and repair a server's data", command.GroupServe,
		adminInit(env), adminBackup(env), adminRestore(env), adminRotateKey(env), adminResetPassword(env))
}

// dataCommand makes a command that works on the data itself, whether or not a server runs.
func dataCommand(use, about string, run func(ctx context.Context, c app.Config, args []string) error) *cobra.Command {
	var c app.Config
	cmd := &cobra.Command{Use: use + " [options]", Short: about, Args: command.Args(command.ArgNames(use)...)}
	dataFlags(cmd, &c)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := readVariables(cmd.Flags(), &c); err != nil {
			return err
		}
		return run(cmd.Context(), c, args)
	}
	return cmd
}

// withPlatform opens the server's data, runs work, and closes it again.
func withPlatform(ctx context.Context, c app.Config, work func(*app.App) (string, error)) (string, error) {
	p, err := app.Open(ctx, c)
	if err != nil {
		return "", err
	}
	defer p.Close()
	return work(p)
}

func adminInit(env *command.Env) *cobra.Command {
	var organization, email string
	cmd := dataCommand("init", "Create an organization and its owner, and print their API key", func(ctx context.Context, c app.Config, _ []string) error {
		if organization == "" || email == "" {
			return command.Usagef("--org <name> and --email <address> are both needed")
		}
		key, err := withPlatform(ctx, c, func(p *app.App) (string, error) { return p.Identity.Init(ctx, organization, email) })
		if err == nil {
			env.Out.Line(term.Plain(key))
			env.Err.Paragraph(nil, term.Dim("This key is shown only now. Use it as ARCHMAX_TOKEN. For a password too, run archmax admin reset-password."))
		}
		return err
	})
	cmd.Example = "export ARCHMAX_TOKEN=$(archmax admin init --org Example --email owner@example.com)"
	command.TextFlag(cmd, &organization, "org", "The organization's `name`")
	command.TextFlag(cmd, &email, "email", "Its owner's e-mail `address`")
	return cmd
}

func adminBackup(env *command.Env) *cobra.Command {
	return dataCommand("backup <file>", "Write the database and the blobs to one new file, while servers run on", func(ctx context.Context, c app.Config, args []string) error {
		if err := c.CheckExists(); err != nil {
			return err
		}
		manifest, err := app.Backup(ctx, c, args[0])
		if err == nil {
			env.Out.Line(term.Plain(fmt.Sprintf("Wrote the database and %d blob(s) to %s.", manifest.Blobs, args[0])))
			env.Err.Paragraph(nil, term.Dim("It does not hold the master key, and cannot be restored without it. Keep the two apart."))
		}
		return err
	})
}

func adminRestore(env *command.Env) *cobra.Command {
	cmd := dataCommand("restore <file>", "Fill a new data folder or an empty database from a backup", func(ctx context.Context, c app.Config, args []string) error {
		manifest, err := app.Restore(ctx, c, args[0])
		if err == nil {
			env.Out.Line(term.Plain(fmt.Sprintf("Restored the data of %s, with %d blob(s).", manifest.CreatedAt.Format("2006-01-02 15:04:05 MST"), manifest.Blobs)))
		}
		return err
	})
	cmd.Example = `ARCHMAX_MASTER_KEY="$(cat archmax-data/master.key)" archmax admin restore monday.zip --database postgres://db/archmax --blobs s3://archmax`
	return cmd
}

func adminRotateKey(env *command.Env) *cobra.Command {
	cmd := dataCommand("rotate-key", "Encrypt every secret under a new master key", func(ctx context.Context, c app.Config, _ []string) error {
		if err := c.CheckExists(); err != nil {
			return err
		}
		file, err := withPlatform(ctx, c, func(p *app.App) (string, error) {
			return p.RotateKey(ctx, os.Getenv("ARCHMAX_NEW_MASTER_KEY"))
		})
		if err != nil {
			return err
		}
		if file == "" {
			env.Out.Line(term.Plain("Rotated. Restart each server with the new key as ARCHMAX_MASTER_KEY."))
		} else {
			env.Out.Line(term.Plain("Rotated. The new key is in " + file + ". Restart each server."))
		}
		env.Err.Paragraph(nil, term.Dim("Earlier backups still need the old key, so take a new one."))
		return nil
	})
	cmd.Long = "Encrypt every secret under a new master key: ARCHMAX_NEW_MASTER_KEY, or a random one if the old key is in the data folder, which it replaces. " +
		"Earlier backups need the old key, so copy it first."
	return cmd
}

func adminResetPassword(env *command.Env) *cobra.Command {
	var email string
	cmd := dataCommand("reset-password", "Print a new password for someone, and end their sign-ins", func(ctx context.Context, c app.Config, _ []string) error {
		if email == "" {
			return command.Usagef("--email <address> is missing")
		}
		if err := c.CheckExists(); err != nil {
			return err
		}
		password, err := withPlatform(ctx, c, func(p *app.App) (string, error) { return p.Identity.ResetPassword(ctx, email) })
		if err == nil {
			env.Out.Line(term.Plain(password))
		}
		return err
	})
	command.TextFlag(cmd, &email, "email", "Their e-mail `address`")
	return cmd
}
