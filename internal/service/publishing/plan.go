package publishing

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A promotePlan is what a promote would do. PreviewPromote shows it and Promote carries it out, so the two cannot differ.
type promotePlan struct {
	service       *Service
	child, parent *content.EnvironmentTx
	// result is the parent's files after the promote.
	result versions.Snapshot
	Preview
}

// planPromote works out the plan for promoting the child into its parent. It leaves Breaks and Review empty.
func (s *Service) planPromote(child *content.EnvironmentTx) (p *promotePlan, err error) {
	p = &promotePlan{service: s, child: child, Preview: emptyPreview()}
	if p.parent, err = child.LoadParent(); err != nil {
		return nil, err
	}
	p.Parent, p.From, p.Onto = p.parent.Name, child.Draft.Head, p.parent.Draft.Head
	for _, step := range []func() error{p.merge, p.checkDrafts, p.checkConnections, p.findMissingStorage, p.findChanges} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// merge works out the result. It has all of the child's files, and keeps the connections that only the parent has.
func (p *promotePlan) merge() error {
	inChild, err := p.service.Content.ConnectionsIn(p.child.Published())
	if err != nil {
		return err
	}
	inParent, err := p.service.Content.ConnectionsIn(p.parent.Published())
	if err != nil {
		return err
	}
	fates := map[string]string{}
	for slug := range inChild {
		fates[slug] = "added"
	}
	for slug := range inParent {
		if fates[slug] != "" {
			fates[slug] = "replaced"
		} else {
			fates[slug] = "kept"
		}
	}
	for _, slug := range slices.Sorted(maps.Keys(fates)) {
		p.Connections = append(p.Connections, ConnectionFate{slug, fates[slug]})
	}
	p.result, err = p.child.PromotedInto(p.parent)
	return err
}

// checkDrafts blocks the promote if either draft has pending changes, or the parent is not ready.
// It warns if the parent has published work that the promote would replace.
func (p *promotePlan) checkDrafts() error {
	inChild, err := p.child.Draft.Pending()
	if err != nil {
		return err
	}
	if len(inChild) > 0 {
		p.block("source.pending", "%s. Publish or discard them first.", content.DescribePending(p.child.Name, inChild))
	}
	if err := p.parent.CheckReady(); err != nil {
		p.block("parent.not_ready", "%v", err)
	}
	inParent, err := p.parent.UserChanges()
	if err != nil {
		return err
	}
	if len(inParent) > 0 {
		p.block("parent.pending", "%s. Publish or discard them first.", content.DescribePending(p.Parent, inParent))
	}
	if p.parent.Draft.Head != p.child.Base && p.parent.Draft.Published != git.EmptyTree {
		p.Warnings = append(p.Warnings, wire.Notice{Code: "parent.moved",
			Message: fmt.Sprintf("%s has changes that %s does not have. Promoting will replace them.", p.Parent, p.child.Name)})
	}
	return nil
}

// checkConnections finds the connections that would be missing or would not work in the parent. It looks at the result's
// own connections, and at the inherited ones that its model and its mounts name.
func (p *promotePlan) checkConnections() error {
	connections, err := p.parent.ConnectionsFor(p.result)
	if err != nil {
		return err
	}
	credentials, err := p.parent.Credentials()
	if err != nil {
		return err
	}
	models, err := content.ModelsIn(p.result)
	if err != nil {
		return err
	}
	named := map[string]bool{}
	for _, model := range models.All() {
		if !named[model.Connection] && connections[model.Connection].Kind != connection.LLM {
			p.Warnings = append(p.Warnings, content.NoModelConnection(model))
		}
		named[model.Connection] = true
	}
	mounts, err := content.MountsIn(p.result)
	if err != nil {
		return err
	}
	for _, mount := range mounts {
		if err := p.parent.CheckNoFolder(mount.Slug); err != nil {
			p.block("folder.exists", "In %s, %v", p.Parent, err)
		}
		named[mount.Connection] = true
		if connections[mount.Connection].Kind != connection.S3 {
			p.MissingMountConnections = append(p.MissingMountConnections, MountConnection{mount.Slug, mount.Connection})
		}
	}
	for _, slug := range slices.Sorted(maps.Keys(connections)) {
		c := connections[slug]
		if c.InheritedFrom != "" && !named[slug] {
			continue
		}
		for _, name := range c.Credentials() {
			switch problems := c.ProblemsWith(name, credentials); {
			case problems == nil:
			case problems[0].Code != content.CodeCredentialMissing:
				p.block(problems[0].Code, "The connection %s would not work in %s. %s", slug, p.Parent, problems[0].Message)
			case !slices.Contains(p.MissingCredentials, name):
				p.MissingCredentials = append(p.MissingCredentials, name)
				p.block(content.CodeCredentialMissing, "The connection %s needs the credential %s. Save it in %s first.", slug, name, p.Parent)
			}
		}
	}
	return nil
}

// findMissingStorage lists the folders that the result's workflows mount and the parent's Storage lacks.
func (p *promotePlan) findMissingStorage() error {
	present, err := p.parent.MountLayout(p.result)
	if err != nil {
		return err
	}
	files := p.result.FS()
	// Only the keys of present matter here.
	for _, mount := range workspace.DefaultMounts(files) {
		present[mount.Name] = false
	}
	slugs, err := workflow.List(files)
	if err != nil {
		return err
	}
	for _, slug := range slugs {
		w := workflow.Open(files, slug, nil).Partial
		if w == nil {
			continue // Validation reports a workflow that does not parse.
		}
		grants := slices.Clone(w.Access.AllowMounts)
		for _, state := range w.States {
			grants = append(grants, state.Access.AllowMounts...)
		}
		for _, grant := range grants {
			if _, known := present[grant.Mount]; !known && content.CheckMountName(grant.Mount) == nil {
				p.MissingStorage = append(p.MissingStorage, grant.Mount)
				present[grant.Mount] = false
			}
		}
	}
	slices.Sort(p.MissingStorage)
	return nil
}

// findChanges lists the files that would change in the parent. It leaves out the settings file unless the model changes,
// since that file may also differ by a rename that the parent has not published yet.
func (p *promotePlan) findChanges() (err error) {
	if p.Changes, err = p.result.Since(p.parent.Draft.Published); err != nil {
		return err
	}
	before, err := content.ModelsIn(p.parent.Published())
	if err != nil {
		return err
	}
	after, err := content.ModelsIn(p.result)
	if err != nil {
		return err
	}
	p.Changes = slices.DeleteFunc(p.Changes, func(c versions.Change) bool { return c.Path == authored.SettingsFile && before.Equal(after) })
	return nil
}

// block adds a reason why the promote cannot go ahead.
func (p *promotePlan) block(code, format string, args ...any) {
	p.Blockers = append(p.Blockers, wire.Notice{Code: code, Message: fmt.Sprintf(format, args...)})
}

// refusal returns the problem that gives all of those reasons.
func (p *promotePlan) refusal() error {
	var reasons []string
	for _, blocker := range p.Blockers {
		reasons = append(reasons, blocker.Message)
	}
	return problem.Conflict("promote.blocked", "%s", strings.Join(reasons, " "))
}
