package remote

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/local"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/service/connections"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/spec/connection"
)

func connectionCommand(env *command.Env) *cobra.Command {
	verbs := buildVerbs(env,
		verb{use: "list [agent/env]", about: "List the draft's connections, and those it inherits", route: "GET E/connections",
			columns: "slug kind address|baseUrl|url|endpoint|issuer credential inheritedFrom signIn.status"},
		verb{use: "set <agent/env> <connection>", about: "Save a whole connection in the draft", route: "PUT E/connections/{connection}", options: []option{
			{"file", "", textOption, "A YAML `file` with all of its keys, in place of the options below"},
			{"kind", "kind", textOption, "The `kind`: llm, mcp, openapi, s3 or access"},
			{"credential", "credential", textOption, "The `name` of its credential, never the secret"},
			{"base-url", "baseUrl", textOption, "llm, openapi: the API's `url`"},
			{"spec", "spec", textOption, "openapi: the `path` of its document in the draft"},
			{"rate", "", listOption, "llm: USD for a million tokens, as `<model>=<input>/<output>`, to which /<cache read>/<cache write> may be added; repeatable"},
			{"api", "", repeatOption, "llm: the `form` of its requests, which is chat, responses or messages. As <model>=<form> it is for one model; repeatable"},
			{"key-header", "keyHeader", textOption, "llm: the `name` of the header with the key, if that is not the API's usual one"},
			{"context-window", "", repeatOption, "llm: the most `tokens` that a model takes, such as 128k; repeatable like --api"},
			{"reasoning-effort", "", repeatOption, "llm: the `effort`, which is none, minimal, low, medium, high, xhigh or max; repeatable like --api"},
			{"max-output-tokens", "maxOutputTokens", numberOption, "llm: the `number` that an answer may have"},
			{"max-concurrent-sessions", "maxConcurrentSessions", numberOption, "llm: the `number` that may run on it at once"},
			{"temperature", "temperature", numberOption, "llm: a `number` from 0 up"},
			{"url", "url", textOption, "mcp: the server's `url`"},
			{"collection", "collection", textOption, "mcp, openapi: the `name` before its tools' names"},
			{"read-only", "readOnly", listOption, "mcp, openapi: the `name` of a tool that changes nothing; repeatable. Without it the list stays, and '' empties it"},
			{"acts", "acts", listOption, "mcp, openapi: the `name` of a tool that acts although it is a GET or says readOnlyHint; repeatable, and kept like --read-only"},
			{"idempotent", "idempotent", listOption, "mcp, openapi: the `name` of a tool that honours an idempotency key; repeatable, and kept like --read-only"},
			{"header", "header", textOption, "mcp, openapi, access: the `name` of the header with the credential"},
			{"endpoint", "endpoint", textOption, "s3: the service's `url`"}, {"bucket", "bucket", textOption, "s3: the bucket's `name`"}, {"region", "region", textOption, "s3: the region's `name`"},
			{"scheme", "scheme", textOption, "access: the `scheme`, which is github, stripe, slack, standard-webhooks, bearer, hmac-sha256 or oidc"},
			{"issuer", "issuer", textOption, "access by oidc: the issuer's `url`"}, {"audience", "audience", textOption, "access by oidc: the `audience`"},
			{"subject", "subject", textOption, "access by oidc: the only `subject` to admit"},
		}, example: "archmax connection set billing/main openai --kind llm --base-url https://api.openai.com/v1 --credential openai-key --rate gpt-5-mini=0.25/2",
			success: "Saved the connection {slug} in the draft of {agent/env}.", run: setConnection},
		verb{use: "test <agent/env> <connection>", about: "Check that a connection of the draft answers", route: "POST E/connections/{connection}/test", run: testConnection},
		verb{use: "delete <agent/env> <connection>", about: "Delete a connection of the draft", route: "DELETE E/connections/{connection}", success: "Deleted the connection {connection}."},
	)
	return command.Parent("connection", "Connect models, tools, buckets and guards", command.GroupContent, slices.Concat(verbs, connectionSignInCommands(env), []*cobra.Command{local.ImportCommand(env)})...)
}

func setConnection(r *runner) error {
	if err := r.addModelKeys(); err != nil {
		return err
	}
	switch file := r.flagText("file"); {
	case (file == "") == (len(r.body) == 0):
		return command.Usagef("give either --file, or --kind with the options of that kind")
	case file != "":
		return r.uploadAs(file, "application/yaml")
	}
	if r.body["kind"] == connection.MCP || r.body["kind"] == connection.OpenAPI {
		if err := r.keepLists(); err != nil {
			return err
		}
	}
	return r.call()
}

func testConnection(r *runner) error {
	var result connections.ConnectionTest
	if err := r.send(&result); err != nil {
		return err
	}
	if !r.asJSON(result) {
		r.Out.Line(term.Plain(strings.Join(append([]string{result.Message}, result.Tools...), "\n")))
	}
	if !result.OK {
		return command.ErrReported
	}
	return nil
}

// keepLists carries oauth and the lists of tools over from the connection that is replaced, so that a new URL or credential does not drop them.
func (r *runner) keepLists() error {
	connections, err := client.List[content.Connection](r.ctx, r.client, r.target.Path()+"/connections", nil, 0)
	for _, c := range connections {
		if c.Slug != r.args["connection"] {
			continue
		}
		if c.OAuth != nil {
			r.body["oauth"] = c.OAuth
			r.success += " It keeps its oauth, which only --file changes."
		}
		if c.IdentityCredential != "" {
			r.body["identityCredential"] = c.IdentityCredential
		}
		if len(c.Acts) > 0 && !r.cmd.Flags().Changed("acts") {
			r.body["acts"] = c.Acts
			r.success += " It still lists these tools as acting: {acts}."
		}
		if len(c.Idempotent) > 0 && !r.cmd.Flags().Changed("idempotent") {
			r.body["idempotent"] = c.Idempotent
			r.success += " It still lists these tools as idempotent: {idempotent}."
		}
		if len(c.ReadOnly) > 0 && !r.cmd.Flags().Changed("read-only") {
			r.body["readOnly"] = c.ReadOnly
			r.success += " It still lists these tools as only reading: {readOnly}."
		}
	}
	return err
}

func credentialCommand(env *command.Env) *cobra.Command {
	return command.Parent("credential", "Keep the secrets of connections", command.GroupContent, buildVerbs(env,
		verb{use: "list [agent/env]", about: "List the credentials, without their values", route: "GET E/credentials", columns: "name origin tokenOrigin updatedAt inheritedFrom usedIn"},
		verb{use: "set <agent/env> <credential>", about: "Save a secret, which it asks for or takes from standard input", route: "PUT E/credentials/{credential}",
			options: []option{{"origin", "origin", textOption, "The only `url` that it may be sent to (default: that of the connections that name it)"},
				{"token-origin", "tokenOrigin", textOption, "For an OAuth client's secret, the `url` of the token endpoint (default: the tokenUrl of those connections)"}, yesOption},
			example: `printenv OPENAI_API_KEY | archmax credential set billing/main openai-key`, run: setCredential},
		verb{use: "delete <agent/env> <credential>", about: "Delete a credential", route: "DELETE E/credentials/{credential}", options: []option{yesOption}, success: "Deleted the credential {credential}."},
	)...)
}

func setCredential(r *runner) (err error) {
	if r.body["origin"] == nil {
		if r.body["origin"], err = r.originOfConnections("origin", connection.Keys.Address); err != nil {
			return err
		}
	}
	if r.body["tokenOrigin"] == nil && !r.cmd.Flags().Changed("origin") {
		if r.body["tokenOrigin"], err = r.originOfConnections("token-origin", r.tokenURL); err != nil {
			return err
		}
	}
	if r.body["value"], err = r.readSecret("Value"); err != nil {
		return err
	}
	if r.success = "Saved the credential {name}. It is sent only to {origin}."; r.body["origin"] == "" {
		r.success = "Saved the credential {name}. It has no origin, so it is sent nowhere and can only guard an endpoint."
	} else if origin, _ := r.body["tokenOrigin"].(string); origin != "" {
		r.success = "Saved the credential {name}. It is sent only to {tokenOrigin}, and its tokens only to {origin}."
	}
	return r.call()
}

// readSecret asks for a secret. Without a terminal it reads all of standard input, so that a second line is refused and not dropped.
func (r *runner) readSecret(label string) (string, error) {
	if command.Interactive() {
		return r.AskSecret(r.ctx, label)
	}
	content, err := readLocal("-")
	return textfile.Text(content), err
}

// tokenURL gives the provider that a connection sends the command's credential to.
func (r *runner) tokenURL(k connection.Keys) string {
	switch {
	case k.OAuth == nil:
		return ""
	case k.IdentityCredential == r.args["credential"]:
		return k.OAuth.IdentityProvider.Issuer
	}
	return k.OAuth.TokenURL
}

// originOfConnections gives the origin of an address that the connections which name the credential agree on.
func (r *runner) originOfConnections(flag string, address func(connection.Keys) string) (found string, err error) {
	connections, err := client.List[content.Connection](r.ctx, r.client, r.target.Path()+"/connections", nil, 0)
	for _, c := range connections {
		origin, _ := egress.Origin(address(c.Keys)) // a guard has none
		if !slices.Contains(c.Credentials(), r.args["credential"]) || origin == "" {
			continue
		}
		if found != "" && found != origin {
			return "", command.Usagef("connections to %s and to %s name this credential; choose one with --%s", found, origin, flag)
		}
		found = origin
	}
	return found, err
}
