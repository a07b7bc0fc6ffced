package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
)

// permissions compares what the agent may do now with what it could do after the proposal. The result is cached,
// because every turn of a testing session under an enforced gate asks for it.
func (p *Proposal) permissions() (release.PermissionDiff, error) {
	c := p.Candidate
	if c.changesOnlySurroundings() {
		diff := release.PermissionDiff{Widens: true}
		err := json.Unmarshal([]byte(c.Widenings), &diff.Changes)
		return diff, err
	}
	if cached, ok := p.service.permissions.Get(c.ID()); ok {
		return cached, nil
	}
	diff, err := release.Compare(p.baseFiles().FS(), p.Files.FS(), release.Host{})
	if errors.Is(err, release.ErrTooLarge) {
		diff.Changes = []release.PermissionChange{{Kind: "workflow", Direction: release.Widened, Message: "It cannot be compared: " + err.Error() + "."}}
	} else if err != nil {
		return release.PermissionDiff{}, err
	}
	switch {
	case c.Content.KitID == c.Base.KitID:
	case c.Content.KitID != "":
		kit, err := kits.ByID(p.env.Tx, c.Content.KitID)
		if err != nil {
			return release.PermissionDiff{}, err
		}
		diff.Changes = append(diff.Changes, widening("The kit %s is linked, with its tools, knowledge, variables and sandbox.", kit.Slug))
	case mayHaveTerminal(p.env):
		diff.Changes = append(diff.Changes, widening("The kit is unlinked, and the environment's own terminal may take its place."))
	default:
		// This result is not cached, because the environment may get a terminal later.
		return release.PermissionDiff{Changes: []release.PermissionChange{{Kind: "connection", Direction: release.Narrowed, Message: "The kit is unlinked."}}}, nil
	}
	diff.Widens = slices.ContainsFunc(diff.Changes, isWidening)
	p.service.permissions.Add(c.ID(), diff)
	return diff, nil
}

// mayHaveTerminal reports whether the environment has a sandbox of its own. If that cannot be read, it assumes so.
func mayHaveTerminal(env *content.EnvironmentTx) bool {
	own, err := sandboxes.Owner{EnvironmentID: env.ID}.Sandbox(env.Tx)
	return err != nil || own.ID != ""
}

// widening describes a way in which a connection, a kit or a terminal lets the agent do more.
func widening(format string, args ...any) release.PermissionChange {
	return release.PermissionChange{Kind: "connection", Direction: release.Widened, Message: fmt.Sprintf(format, args...)}
}

func isWidening(c release.PermissionChange) bool { return c.Direction == release.Widened }
