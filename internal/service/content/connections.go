package content

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/grants"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/connection"
)

// The limits of connections, and of mounts.
const (
	MaxDeclarationBytes = 256 << 10
	maxDeclarations     = 200
)

// ConnectionKeys is the body of a request that saves a connection. The type gives the keys their name in the API.
type ConnectionKeys connection.Keys

// A Connection is a parsed connection file of an environment, or of one of its ancestors.
type Connection struct {
	connection.Connection
	Hash          git.Hash            `json:"hash" doc:"Of its file, for If-Match."`
	InheritedFrom string              `json:"inheritedFrom,omitempty" doc:"The ancestor whose current version has it."`
	SignIn        *grants.SignInState `json:"signIn,omitempty" doc:"Only in the list, for a connection that a person signs in."`
	// OwnerID is the id of that ancestor.
	OwnerID string `json:"-"`
	// Document is the file that Spec names, among the same files as the connection. It is zero if there is none.
	Document git.Hash `json:"-"`
}

// ParseConnection reads a connection's file, and refuses what the server does not allow, such as a command.
func ParseConnection(slug string, content []byte) (c Connection, err error) {
	if err := checkDeclaration("connection", slug, content); err != nil {
		return c, err
	}
	text := textfile.Text(content)
	parsed, findings := connection.Parse(slug, text)
	if parsed == nil {
		return c, problem.Findings("connection.invalid", connection.File(slug), findings)
	}
	if parsed.Process != nil {
		return c, problem.Invalid("connection.invalid", "%s has a command, and the server never runs one on its own machine. Serve the tools over HTTP, and give their url.", connection.File(slug))
	}
	c = Connection{Connection: *parsed, Hash: git.BlobHash(content)}
	if parsed.DecimalIntegers {
		err = problem.Invalid("connection.invalid", "%s: write whole numbers without a point or an exponent.", connection.File(slug))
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
func declarationsIn[T any](snapshot versions.Snapshot, folder string, parse func(slug string, content []byte) (T, error)) ([]T, error) {
	files, err := snapshot.Files(folder)
	if len(files) > maxDeclarations {
		return nil, problem.TooLarge("%s holds at most %d files.", folder, maxDeclarations)
	}
	if err != nil {
		return nil, err
	}
	all := make([]T, len(files))
	for i, file := range files {
		data, err := snapshot.Repo.Blob(file.Hash)
		if err != nil {
			return nil, err
		}
		if all[i], err = parse(strings.TrimSuffix(path.Base(file.Path), ".yml"), data); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// ConnectionsIn returns the connections in some files, by slug. Every firing asks, so parsed folders are cached.
// The caller may change the map.
func (s *Service) ConnectionsIn(files versions.Snapshot) (map[string]Connection, error) {
	folder, err := files.Repo.Lookup(files.Tree, connection.Folder)
	if err != nil {
		return nil, err
	}
	all, known := s.connections.Get(folder.Hash)
	if !known {
		if all, err = declarationsIn(files, connection.Folder, ParseConnection); err != nil {
			return nil, err
		}
		s.connections.Add(folder.Hash, all)
	}
	bySlug := make(map[string]Connection, len(all))
	for _, c := range all {
		if err := c.findDocument(files); err != nil {
			return nil, err
		}
		bySlug[c.Slug] = c
	}
	return bySlug, nil
}

// ConnectionsFor returns the connections in some files of this environment, and those in each ancestor's published
// version. Where two have one slug, the nearer one wins.
func (env *EnvironmentTx) ConnectionsFor(files versions.Snapshot) (map[string]Connection, error) {
	resolved, err := env.service.ConnectionsIn(files)
	if err != nil {
		return nil, err
	}
	for _, e := range env.Family.Ancestors(env.Environment) {
		ancestor, err := env.Load(e)
		if err != nil {
			return nil, err
		}
		inherited, err := env.service.ConnectionsIn(ancestor.Published())
		if err != nil {
			return nil, err
		}
		for slug, c := range inherited {
			if _, shadowed := resolved[slug]; !shadowed {
				c.InheritedFrom, c.OwnerID = e.Name, e.ID
				resolved[slug] = c
			}
		}
	}
	return resolved, nil
}

// DraftConnections returns the draft's connections and the inherited ones, by slug.
func (env *EnvironmentTx) DraftConnections() (map[string]Connection, error) {
	draft, err := env.Draft.Snapshot()
	if err != nil {
		return nil, err
	}
	return env.ConnectionsFor(draft)
}

// Connections lists the draft's connections and the inherited ones.
func (s *Service) Connections(ctx context.Context, ref *EnvironmentRef, at db.Cursor) (db.Page[Connection], error) {
	resolved, err := Read(ctx, s, ref, func(env *EnvironmentTx) (map[string]Connection, error) {
		connections, err := env.DraftConnections()
		if err != nil {
			return nil, err
		}
		return env.withSignIns(connections)
	})
	return db.PageIn(at, slices.Collect(maps.Values(resolved)), func(c Connection) string { return c.Slug }), err
}

// PutConnection saves a connection's file in the draft, as it is written.
func (s *Service) PutConnection(ctx context.Context, ref *EnvironmentRef, slug string, content []byte, condition wire.Condition) (Connection, error) {
	parsed, err := ParseConnection(slug, content)
	if err != nil {
		return parsed, err
	}
	return parsed, s.Change(ctx, ref, func(env *EnvironmentTx) error {
		if err := env.apply(Edit{Path: connection.File(slug), Base64: content, Condition: condition}); err != nil {
			return err
		}
		_, err := env.DraftConnections() // there may be too many now
		return err
	})
}

// DeleteConnection deletes one of the draft's own connections. An inherited one of the same slug then applies.
func (s *Service) DeleteConnection(ctx context.Context, ref *EnvironmentRef, slug string, condition wire.Condition) error {
	return s.Change(ctx, ref, func(env *EnvironmentTx) error {
		err := env.apply(Edit{Path: connection.File(slug), Delete: true, Condition: condition})
		if !problem.Missing(err) {
			return err
		}
		resolved, err := env.DraftConnections()
		if err != nil {
			return err
		}
		if from := resolved[slug].InheritedFrom; from != "" {
			return problem.Conflict("connection.inherited", "The connection %s is inherited from %s. Delete it there, or save one of that slug here to override it.", slug, from)
		}
		return problem.NotFound("connection", slug)
	})
}
