package publishing

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Preview is what a promote would do.
type Preview struct {
	Parent                  string            `json:"parent"`
	From                    git.Hash          `json:"from" doc:"The head of this environment's branch."`
	Onto                    git.Hash          `json:"onto" doc:"The head of the parent's."`
	Blockers                []wire.Notice     `json:"blockers" nullable:"false"`
	Warnings                []wire.Notice     `json:"warnings" nullable:"false"`
	Connections             []ConnectionFate  `json:"connections" nullable:"false"`
	MissingCredentials      []string          `json:"missingCredentials" nullable:"false" doc:"They block it: credentials never move."`
	MissingStorage          []string          `json:"missingStorage" nullable:"false" doc:"Folders that the workflows mount and the parent lacks."`
	MissingMountConnections []MountConnection `json:"missingMountConnections" nullable:"false"`
	Breaks                  []diag.Diagnostic `json:"breaks" nullable:"false" doc:"Why workflows that work now would stop working. They block it, unless it is forced."`
	Changes                 []versions.Change `json:"changes" nullable:"false"`
	Review                  gate.Review       `json:"review" doc:"At the parent's gate, which may block it too."`
}

// A ConnectionFate is a connection of the parent after a promote.
type ConnectionFate struct {
	Slug   string `json:"slug"`
	Change string `json:"change" enum:"added,replaced,kept"`
}

// A MountConnection is a remote mount and the connection that it names.
type MountConnection struct {
	Mount      string `json:"mount"`
	Connection string `json:"connection"`
}

func emptyPreview() Preview {
	return Preview{
		Blockers: []wire.Notice{}, Warnings: []wire.Notice{}, Connections: []ConnectionFate{},
		MissingCredentials: []string{}, MissingStorage: []string{}, MissingMountConnections: []MountConnection{},
	}
}

// PreviewPromote changes nothing.
func (s *Service) PreviewPromote(ctx context.Context, ref *content.EnvironmentRef, diffs bool) (Preview, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Preview, error) {
		p, err := s.planPromotion(env)
		if err != nil {
			return Preview{}, err
		}
		broken, err := s.Breakage.Of(p.parent, p.result)
		if err != nil {
			return Preview{}, err
		}
		p.Breaks = append([]diag.Diagnostic{}, broken.Diagnostics...)
		candidate, err := s.Gate.ProposePromote(env)
		if err == nil {
			p.Review, err = candidate.Review(false)
		}
		if err == nil && diffs {
			err = p.result.AddDiffs(p.Changes, p.parent.Draft.Published)
		}
		return p.Preview, err
	})
}

func (p *promotion) block(code, format string, args ...any) {
	p.Blockers = append(p.Blockers, wire.Notice{Code: code, Message: fmt.Sprintf(format, args...)})
}

func (p *promotion) findBlockers() error {
	ours, err := p.child.Draft.Pending()
	if err != nil {
		return err
	}
	if len(ours) > 0 {
		p.block("source.pending", "%s. Publish or discard them first.", content.DescribePending(p.child.Name, ours))
	}
	if err := p.parent.CheckReady(); err != nil {
		p.block("parent.not_ready", "%v", err)
	}
	theirs, err := p.parent.UserChanges()
	if len(theirs) > 0 {
		p.block("parent.pending", "%s. Publish or discard them first.", content.DescribePending(p.Parent, theirs))
	}
	if p.parent.Draft.Head != p.child.Base && p.parent.Draft.Published != git.EmptyTree {
		p.Warnings = append(p.Warnings, wire.Notice{Code: "parent.moved",
			Message: fmt.Sprintf("%s is at a version that %s was neither forked from nor last promoted as. Any work published there since would be replaced.", p.Parent, p.child.Name)})
	}
	return err
}

// findCredentials looks at the result's own connections, and at the inherited ones that its model and mounts name.
func (p *promotion) findCredentials() error {
	connections, err := p.parent.ConnectionsFor(p.result)
	if err != nil {
		return err
	}
	held, err := p.parent.Credentials()
	if err != nil {
		return err
	}
	model, err := content.ModelIn(p.result)
	if err != nil {
		return err
	}
	if trouble := content.ModelProblems(model, connections); model != (authored.Model{}) && trouble != nil && trouble[0].Code == content.CodeNoModelConnection {
		p.Warnings = append(p.Warnings, trouble...)
	}
	mounts, err := content.MountsIn(p.result)
	named := map[string]bool{model.Connection: true}
	for _, mount := range mounts {
		if err := p.parent.CheckNoFolder(mount.Slug); err != nil {
			p.block("folder.exists", "In %s, %v", p.Parent, err)
		}
		if named[mount.Connection] = true; connections[mount.Connection].Kind != "s3" {
			p.MissingMountConnections = append(p.MissingMountConnections, MountConnection{mount.Slug, mount.Connection})
		}
	}
	for _, slug := range slices.Sorted(maps.Keys(connections)) {
		c := connections[slug]
		switch trouble, name := c.CredentialProblems(held), c.Parsed.Credential; {
		case trouble == nil || c.InheritedFrom != "" && !named[slug]:
		case trouble[0].Code != content.CodeCredentialMissing:
			p.block(trouble[0].Code, "The connection %s would not work in %s. %s", slug, p.Parent, trouble[0].Message)
		case !slices.Contains(p.MissingCredentials, name):
			p.MissingCredentials = append(p.MissingCredentials, name)
			p.block(content.CodeCredentialMissing, "The connection %s needs the credential %s. Save it in %s first.", slug, name, p.Parent)
		}
	}
	return err
}

func (p *promotion) findMounts() error {
	present, err := p.parent.MountLayout(p.result)
	if err != nil {
		return err
	}
	files := p.result.FS()
	for _, mount := range workspace.DefaultMounts(files) {
		present[mount.Name] = false
	}
	slugs, err := workflow.List(files)
	for _, slug := range slugs {
		w := workflow.Open(files, slug, nil).Partial
		if w == nil {
			continue // validation tells of it
		}
		grants := slices.Clone(w.Access.AllowMounts)
		for _, state := range w.States {
			grants = append(grants, state.Access.AllowMounts...)
		}
		for _, grant := range grants {
			if _, known := present[grant.Mount]; !known && content.CheckMountName(grant.Mount) == nil {
				p.MissingStorage, present[grant.Mount] = append(p.MissingStorage, grant.Mount), false
			}
		}
	}
	slices.Sort(p.MissingStorage)
	return err
}

// findChanges leaves out settings that differ only by a rename that was not yet published.
func (p *promotion) findChanges() (err error) {
	if p.Changes, err = p.result.Since(p.parent.Draft.Published); err != nil {
		return err
	}
	before, err := content.ModelIn(p.parent.Published())
	if err != nil {
		return err
	}
	after, err := content.ModelIn(p.result)
	p.Changes = slices.DeleteFunc(p.Changes, func(c versions.Change) bool { return c.Path == authored.SettingsFile && before == after })
	return err
}
