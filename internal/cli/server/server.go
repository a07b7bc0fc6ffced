// Package server has the commands that start a server or work directly on its data: serve and admin.
package server

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/archmax/archmax/internal/app"
	"github.com/archmax/archmax/internal/cli/command"
)

const defaultData = "archmax-data"

// Commands returns serve and admin.
func Commands(env *command.Env) []*cobra.Command {
	return []*cobra.Command{serveCommand(env), adminCommand(env)}
}

// dataFlags say where a server's data is.
func dataFlags(cmd *cobra.Command, c *app.Config) {
	command.TextFlag(cmd, &c.Data, "data", "The `folder` for the database, the blobs and the master key (default: "+defaultData+")")
	command.TextFlag(cmd, &c.Database, "database", "A postgres:// `url`, in place of SQLite in the data folder")
	command.TextFlag(cmd, &c.Blobs, "blobs", "An s3://bucket/prefix?endpoint=…&region=… `url`, in place of the data folder")
}

// readVariables fills each of the named flags that was not given from its ARCHMAX_* variable.
// It never reads a .env, which belongs to a workspace.
func readVariables(flags *pflag.FlagSet, c *app.Config, more ...string) error {
	for _, name := range append(more, "data", "database", "blobs") {
		variable := "ARCHMAX_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		if value := strings.TrimSpace(os.Getenv(variable)); value != "" && !flags.Changed(name) && flags.Set(name, value) != nil {
			return command.Usagef("%s must be true or false", variable)
		}
	}
	c.Data, c.MasterKey = cmp.Or(c.Data, defaultData), os.Getenv("ARCHMAX_MASTER_KEY")
	return nil
}
