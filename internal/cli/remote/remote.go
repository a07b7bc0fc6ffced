// Package remote has the commands that call a server, such as env publish. They use only its HTTP API. Most are
// rows in a table of verbs: see verb.go.
package remote

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/infra/egress"
)

// Commands returns the commands that call a server, in the order that help lists them.
func Commands(env *command.Env) []*cobra.Command {
	return []*cobra.Command{
		loginCommand(env), logoutCommand(env),
		agentCommand(env), envCommand(env), fileCommand(env), profileCommand(env),
		connectionCommand(env), credentialCommand(env), storageCommand(env), mountCommand(env),
		gateCommand(env), rolloutCommand(env), kitCommand(env), sandboxCommand(env),
		sessionCommand(env), decisionCommand(env), channelCommand(env), triggerCommand(env), evaluationCommand(env), spendCommand(env),
		accountCommand(env), orgCommand(env), memberCommand(env), groupCommand(env), keyCommand(env), projectCommand(env), auditCommand(env),
		apiCommand(env),
	}
}

// serverAt returns the origin of an address. An empty address means ARCHMAX_SERVER, the last server signed in to, or the
// default.
func serverAt(address string, logins *client.Logins) (string, error) {
	origin, err := egress.Origin(cmp.Or(address, os.Getenv("ARCHMAX_SERVER"), logins.Current, "http://"+command.DefaultAddress))
	if err != nil {
		return "", command.Usagef("a server's address starts with https:// or http://, as in http://%s", command.DefaultAddress)
	}
	return origin, nil
}

// connect returns a client for the current server. A saved key is sent only to the server that it came from.
func connect() (*client.Client, error) {
	logins, err := client.LoadLogins()
	if err != nil {
		return nil, err
	}
	origin, err := serverAt("", logins)
	if err != nil {
		return nil, err
	}
	key := cmp.Or(strings.TrimSpace(os.Getenv("ARCHMAX_TOKEN")), logins.Servers[origin].Key)
	if key == "" {
		return nil, errors.New("you are not signed in to " + origin + "; run archmax login, or set ARCHMAX_SERVER and ARCHMAX_TOKEN")
	}
	return client.New(origin, key), nil
}
