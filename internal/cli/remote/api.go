package remote

import (
	"bytes"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/remote/client"
)

func apiCommand(env *command.Env) *cobra.Command {
	return &cobra.Command{
		Use:     "api <method> <path> [json]",
		Short:   "Call any JSON route of a server's API",
		Long:    "Call a route below /api/v1, and print its JSON. A body of - comes from standard input.",
		Example: "archmax api GET /openapi.json\narchmax api POST /agents '{\"name\": \"Billing\"}'",
		GroupID: command.GroupOther,
		Args:    command.Args("<method>", "<path>", "[json]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := connect()
			body := []byte(command.FirstArg(args[2:]))
			if err == nil && string(body) == "-" {
				body, err = readLocal("-")
			}
			if err != nil {
				return err
			}
			path := "/" + strings.TrimPrefix(strings.TrimLeft(args[1], "/"), "api/v1/")
			var answer any
			if err = c.Send(cmd.Context(), client.Request{Method: strings.ToUpper(args[0]), Path: path, Body: bytes.NewReader(body)}, &answer); answer != nil {
				env.Out.JSON(answer)
			}
			return err
		},
	}
}
