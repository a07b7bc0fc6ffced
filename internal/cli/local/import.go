package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v4"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/runtime/resttools"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/openapi"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// fewOperations is the size of a document that is imported whole without a choice.
const fewOperations = 20

// An importer writes an openapi connection and its document into the workspace.
type importer struct {
	*workspace
	from, name, baseURL, credential string
	operations                      []string
	list                            bool
}

// ImportCommand is connection import, which unlike the other verbs of connection works on a folder.
func ImportCommand(env *command.Env) *cobra.Command {
	im := &importer{workspace: &workspace{env}}
	cmd := &cobra.Command{
		Use:   "import <file or URL> [options]",
		Short: "Add a REST API to the workspace, from its OpenAPI document",
		Long: fmt.Sprintf("Write an openapi connection into the workspace, with a document that has only the chosen operations. Without a choice it takes all of up to %d, and lists any more. "+
			"If the connection exists, only its document is renewed, by default with the same operations.", fewOperations),
		Example: "archmax connection import shop.yaml --credential shop-key\narchmax connection import api.github.com.json --name github --operation issues/get --operation 'pulls/list*'",
		Args:    command.Args("<file or URL>"),
	}
	command.TextFlag(cmd, &im.name, "name", "The connection's `slug` (default: the file's name)")
	cmd.Flags().StringSliceVar(&im.operations, "operation", nil, "The `name` or operationId of one to keep, where * is any text; repeatable")
	cmd.Flags().BoolVar(&im.list, "list", false, "Only list the operations")
	command.TextFlag(cmd, &im.baseURL, "base-url", "The API's `url` (default: the document's first server)")
	command.TextFlag(cmd, &im.credential, "credential", "The `name` of its credential, never the secret")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		im.from = args[0]
		return im.run(cmd.Context())
	}
	return cmd
}

func (im *importer) run(ctx context.Context) error {
	source, err := im.open(ctx)
	if err != nil {
		return err
	}
	if im.list {
		im.printOperations(source)
		return nil
	}
	address, _, _ := strings.Cut(filepath.ToSlash(im.from), "?")
	slug := cmp.Or(im.name, strings.ToLower(strings.NewReplacer(".", "-", "_", "-", " ", "-").Replace(strings.TrimSuffix(path.Base(address), path.Ext(address)))))
	if !workflow.ValidSlug(slug) {
		return command.Usagef("give --name a slug for the connection: %s", workflow.SlugRule)
	}
	existing, err := im.existing(slug)
	if err != nil {
		return err
	}
	if len(im.operations) == 0 && existing != nil {
		if current, err := openapi.Load(os.DirFS(im.Dir()), existing); err == nil {
			im.operations = current.Names()
		}
	}
	if len(im.operations) == 0 && len(source.Operations) > fewOperations {
		im.printOperations(source)
		return command.Usagef("nothing was written; choose among these %d operations with --operation <name>", len(source.Operations))
	}
	if len(im.operations) == 0 {
		im.operations = []string{"*"}
	}
	if existing != nil {
		return im.renew(source, existing)
	}
	return im.create(source, slug)
}

func (im *importer) open(ctx context.Context) (*openapi.Source, error) {
	if strings.HasPrefix(im.from, "https://") || strings.HasPrefix(im.from, "http://") {
		return resttools.Fetch(ctx, nil, im.from)
	}
	file, err := os.Open(im.from)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, openapi.MaxSourceBytes+1))
	if err != nil {
		return nil, err
	}
	source, err := openapi.Open(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", im.from, err)
	}
	return source, nil
}

func (im *importer) printOperations(source *openapi.Source) {
	for _, o := range source.Operations {
		about := o.Summary
		if o.Problem != "" {
			about = "Cannot be used, because " + o.Problem
		}
		im.Out.Line(term.Plain(strings.TrimSpace(o.Name + "  " + o.Method + " " + o.Path + "  " + about)))
	}
}

// existing gives nil if the workspace has no connection of that slug.
func (im *importer) existing(slug string) (*connection.Connection, error) {
	text, err := textfile.Read(os.DirFS(im.Dir()), connection.File(slug))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	c, _ := connection.Parse(slug, text)
	if c == nil || c.Kind != connection.OpenAPI {
		return nil, command.Usagef("%s exists, and is no working openapi connection; choose another --name", connection.File(slug))
	}
	return c, nil
}

func (im *importer) create(source *openapi.Source, slug string) error {
	keys := connection.Keys{Version: 1, Kind: connection.OpenAPI, Spec: openapi.DefaultFile(slug), BaseURL: cmp.Or(im.baseURL, source.BaseURL), Credential: im.credential}
	if im.baseURL == "" && !strings.HasPrefix(keys.BaseURL, "http") {
		return command.Usagef("the document does not say at which host the API is; give --base-url")
	}
	text, err := yaml.Marshal(keys)
	if err != nil {
		return err
	}
	c, findings := connection.Parse(slug, string(text))
	if c == nil {
		return command.Usagef("%s", findings[0].Message)
	}
	if _, err := os.Lstat(im.inWorkspace(c.Spec)); err == nil {
		return command.Usagef("nothing was written, because %s exists; move it away, or choose another --name", c.Spec)
	}
	if err := im.saveDocument(source, c); err != nil {
		return err
	}
	if err := im.write(connection.File(slug), text); err != nil {
		return err
	}
	im.Err.Line(term.Plain(fmt.Sprintf("Wrote %s and %s. The tools call %s, once a workflow grants them.", connection.File(slug), c.Spec, c.BaseURL)))
	return nil
}

func (im *importer) renew(source *openapi.Source, c *connection.Connection) error {
	if im.baseURL != "" || im.credential != "" {
		return command.Usagef("%s exists, and an import changes only its document; edit that file, or choose another --name", connection.File(c.Slug))
	}
	from, _ := os.Stat(im.from) // a URL is no file
	if to, err := os.Stat(im.inWorkspace(c.Spec)); err == nil && os.SameFile(from, to) {
		return command.Usagef("the import would overwrite its own source, %s; move that elsewhere first", c.Spec)
	}
	if err := im.saveDocument(source, c); err != nil {
		return err
	}
	im.Err.Line(term.Plain(fmt.Sprintf("Replaced %s. %s is as it was.", c.Spec, connection.File(c.Slug))))
	return nil
}

// saveDocument prints the names of the tools.
func (im *importer) saveDocument(source *openapi.Source, c *connection.Connection) error {
	text, kept, err := source.Keep(im.operations, c.Spec)
	if err != nil {
		return err
	}
	if err := im.write(c.Spec, text); err != nil {
		return err
	}
	for _, o := range kept.Operations {
		im.Out.Line(term.Plain(c.ToolName(o.Name) + "  " + o.Method + " " + o.Path))
	}
	return nil
}

func (im *importer) inWorkspace(name string) string { return filepath.Join(im.Dir(), name) }

func (im *importer) write(name string, text []byte) error {
	if err := os.MkdirAll(im.inWorkspace(path.Dir(name)), 0o777); err != nil {
		return err
	}
	return os.WriteFile(im.inWorkspace(name), text, 0o666)
}
