package platform

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/connect"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/names"
)

// The limits of connections, and of mounts.
const (
	MaxDeclarationBytes = 256 << 10
	maxDeclarations     = 200
)

// ConnectionKeys are those of a connection's file.
type ConnectionKeys struct {
	Version         int             `json:"version,omitempty" yaml:"version,omitempty" doc:"1, which is the default."`
	Kind            string          `json:"kind" yaml:"kind" enum:"llm,mcp,s3,access"`
	BaseURL         string          `json:"baseUrl,omitempty" yaml:"baseUrl,omitempty" doc:"llm"`
	URL             string          `json:"url,omitempty" yaml:"url,omitempty" doc:"mcp"`
	Collection      string          `json:"collection,omitempty" yaml:"collection,omitempty" doc:"mcp"`
	ReadOnly        []string        `json:"readOnly,omitempty" yaml:"readOnly,omitempty" doc:"mcp: the tools that change nothing, although the server does not say readOnlyHint."`
	Endpoint        string          `json:"endpoint,omitempty" yaml:"endpoint,omitempty" doc:"s3"`
	Bucket          string          `json:"bucket,omitempty" yaml:"bucket,omitempty" doc:"s3"`
	Region          string          `json:"region,omitempty" yaml:"region,omitempty" doc:"s3"`
	Scheme          string          `json:"scheme,omitempty" yaml:"scheme,omitempty" enum:"bearer,hmac-sha256,oidc" doc:"access"`
	Issuer          string          `json:"issuer,omitempty" yaml:"issuer,omitempty" doc:"access"`
	Audience        string          `json:"audience,omitempty" yaml:"audience,omitempty" doc:"access"`
	Subject         string          `json:"subject,omitempty" yaml:"subject,omitempty" doc:"access"`
	Header          string          `json:"header,omitempty" yaml:"header,omitempty" doc:"mcp, access"`
	Credential      string          `json:"credential,omitempty" yaml:"credential,omitempty" doc:"A credential's name, never the secret."`
	MaxOutputTokens int             `json:"maxOutputTokens,omitempty" yaml:"maxOutputTokens,omitempty" minimum:"1" doc:"llm"`
	Temperature     *float64        `json:"temperature,omitempty" yaml:"temperature,omitempty" doc:"llm"`
	Rates           map[string]Rate `json:"rates,omitempty" yaml:"rates,omitempty" doc:"llm: by model id."`
}

// A Rate is in USD for a million tokens.
type Rate struct {
	Input      float64  `json:"input" yaml:"input"`
	Output     float64  `json:"output" yaml:"output"`
	CacheRead  *float64 `json:"cacheRead,omitempty" yaml:"cacheRead,omitempty"`
	CacheWrite *float64 `json:"cacheWrite,omitempty" yaml:"cacheWrite,omitempty"`
}

// A Connection is one that an environment can use.
type Connection struct {
	Slug string `json:"slug"`
	ConnectionKeys
	Hash          git.Hash `json:"hash" doc:"Of its file, for If-Match."`
	InheritedFrom string   `json:"inheritedFrom,omitempty" doc:"The ancestor whose current version has it."`

	parsed *connect.Connection
}

// Address is where the connection's credential is sent, if it is.
func (k ConnectionKeys) Address() string {
	return strings.TrimSpace(cmp.Or(k.BaseURL, k.URL, k.Endpoint))
}

func parseConnection(slug string, content []byte) (c Connection, err error) {
	if err := checkDeclaration("connection", slug, content); err != nil {
		return c, err
	}
	text := textfile.Text(content)
	parsed, findings := connect.Parse(slug, text)
	if parsed == nil {
		return c, problem.Findings("connection.invalid", connect.File(slug), findings)
	}
	if parsed.MCP != nil && parsed.MCP.Command != "" {
		return c, problem.Invalid("connection.invalid", "%s has a command, and the server never runs one on its own machine. Serve the tools over HTTP, and give their url.", connect.File(slug))
	}
	c = Connection{Slug: slug, Hash: git.BlobHash(content), parsed: parsed}
	root, err := yamldoc.Parse(text)
	if err == nil && json.Unmarshal(root.AppendJSON(nil), &c.ConnectionKeys) != nil {
		err = problem.Invalid("connection.invalid", "%s: write whole numbers without a point or an exponent.", connect.File(slug))
	}
	return c, err
}

func checkDeclaration(what, slug string, content []byte) error {
	if len(content) > MaxDeclarationBytes {
		return problem.TooLarge("A %s's file is at most 256 KiB.", what)
	}
	return names.CheckSlug(what, slug)
}

// declarationsIn parses the files of a folder that holds only <slug>.yml.
func declarationsIn[T any](content versions.Snapshot, folder string, parse func(slug string, content []byte) (T, error)) ([]T, error) {
	files, err := content.Files(folder)
	if len(files) > maxDeclarations {
		return nil, problem.TooLarge("%s holds at most %d files.", folder, maxDeclarations)
	}
	all := make([]T, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		var data []byte
		if data, err = content.Repo.Blob(files[i].Hash); err == nil {
			all[i], err = parse(strings.TrimSuffix(path.Base(files[i].Path), ".yml"), data)
		}
	}
	return all, err
}

// connectionsIn parses a folder once, since every firing asks. The map is the caller's own.
func (p *Platform) connectionsIn(content versions.Snapshot) (map[string]Connection, error) {
	folder, err := content.Repo.Lookup(content.Tree, connect.Folder)
	if err != nil {
		return nil, err
	}
	all, known := p.connections.Get(folder.Hash)
	if !known {
		if all, err = declarationsIn(content, connect.Folder, parseConnection); err != nil {
			return nil, err
		}
		p.connections.Add(folder.Hash, all)
	}
	bySlug := make(map[string]Connection, len(all))
	for _, c := range all {
		bySlug[c.Slug] = c
	}
	return bySlug, nil
}

// connectionsFor resolves in some content of this environment, then in each ancestor's current version.
func (s *site) connectionsFor(content versions.Snapshot) (map[string]Connection, error) {
	resolved, err := s.caller.p.connectionsIn(content)
	if err != nil {
		return nil, err
	}
	for _, e := range s.family.Ancestors(s.Environment) {
		ancestor, err := s.site(e)
		if err != nil {
			return nil, err
		}
		inherited, err := s.caller.p.connectionsIn(ancestor.published())
		if err != nil {
			return nil, err
		}
		for slug, c := range inherited {
			if _, shadowed := resolved[slug]; !shadowed {
				c.InheritedFrom = e.Name
				resolved[slug] = c
			}
		}
	}
	return resolved, nil
}

func (s *site) draftConnections() (map[string]Connection, error) {
	draft, err := s.draft.Snapshot()
	if err != nil {
		return nil, err
	}
	return s.connectionsFor(draft)
}

// Connections lists the draft's, and those it inherits.
func (e *EnvironmentScope) Connections(ctx context.Context, at db.Cursor) (db.Page[Connection], error) {
	resolved, err := reading(ctx, e, (*site).draftConnections)
	return db.PageIn(at, slices.Collect(maps.Values(resolved)), func(c Connection) string { return c.Slug }), err
}

// PutConnection saves a connection's file in the draft, as it is written.
func (e *EnvironmentScope) PutConnection(ctx context.Context, slug string, content []byte, condition Condition) (Connection, error) {
	connection, err := parseConnection(slug, content)
	if err != nil {
		return connection, err
	}
	return connection, e.write(ctx, func(s *site) error {
		if err := s.apply(Edit{Path: connect.File(slug), Base64: content, Condition: condition}); err != nil {
			return err
		}
		_, err := s.draftConnections() // there may be too many now
		return err
	})
}

// DeleteConnection takes the draft's own, after which an inherited one of that slug shows.
func (e *EnvironmentScope) DeleteConnection(ctx context.Context, slug string, condition Condition) error {
	return e.write(ctx, func(s *site) error {
		err := s.apply(Edit{Path: connect.File(slug), Delete: true, Condition: condition})
		if !problem.Missing(err) {
			return err
		}
		resolved, err := s.draftConnections()
		if from := resolved[slug].InheritedFrom; from != "" {
			return problem.Conflict("connection.inherited", "The connection %s is inherited from %s. Delete it there, or save one of that slug here to override it.", slug, from)
		}
		return cmp.Or[error](err, problem.NotFound("connection", slug))
	})
}
