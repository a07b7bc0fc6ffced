package app

import (
	"github.com/archmax/archmax/internal/service/bulk"
	"github.com/archmax/archmax/internal/service/connections"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/editor"
	"github.com/archmax/archmax/internal/service/environments"
	"github.com/archmax/archmax/internal/service/evaluations"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/knowledge"
	"github.com/archmax/archmax/internal/service/machines"
	"github.com/archmax/archmax/internal/service/notifications"
	"github.com/archmax/archmax/internal/service/publishing"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/spend"
	"github.com/archmax/archmax/internal/service/tenants"
)

// buildServices makes each service after those that it imports.
func (a *App) buildServices() {
	c := a.config
	a.Identity = &identity.Service{DB: a.db, AfterSetUp: a.AddDemo}
	a.Content = content.New(content.Service{DB: a.db, Blobs: a.blobs, Vault: a.vault, Outbound: a.outbound, Index: index.New(a.db, c.Log)})
	a.ledger = spend.NewLedger(a.db, a.node.ID)
	a.node.Share(spend.RoomChanged)
	a.Spend = &spend.Service{Content: a.Content}
	a.Kits = &kits.Service{DB: a.db, Blobs: a.blobs, Vault: a.vault, Outbound: a.outbound, Identity: a.Identity, Content: a.Content}
	a.Kits.Embedder = &knowledge.Embedder{DB: a.db, Vault: a.vault, Outbound: a.outbound, Log: c.Log}
	a.Notifications = &notifications.Service{DB: a.db, Vault: a.vault, Outbound: a.outbound, Mail: c.mailServer(), Content: a.Content}
	a.Decisions = &decisions.Service{DB: a.db, Blobs: a.blobs, Content: a.Content, Notifications: a.Notifications}
	a.Gate = gate.New(gate.Service{DB: a.db, Identity: a.Identity, Content: a.Content, Kits: a.Kits, Notifications: a.Notifications})
	a.Connections = &connections.Service{Vault: a.vault, Outbound: a.outbound, Content: a.Content, Gate: a.Gate}
	breaks := &breakage.Service{Content: a.Content, Kits: a.Kits}
	a.Publishing = &publishing.Service{DB: a.db, Log: c.Log, Content: a.Content, Gate: a.Gate, Notifications: a.Notifications, Breakage: breaks}
	a.Environments = &environments.Service{
		DB: a.db, Log: c.Log,
		Identity: a.Identity, Content: a.Content, Gate: a.Gate, Breakage: breaks, Publishing: a.Publishing,
	}
	a.Machines = machines.New(machines.Service{
		DB: a.db, Blobs: a.blobs, Vault: a.vault, Outbound: a.outbound, Log: c.Log, Now: c.Now,
		Node: a.node, NodeURL: c.NodeURL, Folder: c.file(sandboxFolder), MakeFolder: c.makeSandboxFolder,
		SandboxRuntime: c.SandboxRuntime, AllowPrivateNetwork: c.AllowPrivateNetwork,
		Content: a.Content, Kits: a.Kits, Gate: a.Gate,
	})
	a.Runner = runner.New(runner.Service{
		DB: a.db, Blobs: a.blobs, Vault: a.vault, Outbound: a.outbound, Log: c.Log, Now: c.Now, Tracing: c.Tracing, Meters: a.Meters, Node: a.node,
		Content: a.Content, Kits: a.Kits, Gate: a.Gate, Decisions: a.Decisions, Notifications: a.Notifications, Machines: a.Machines, Ledger: a.ledger,
	})
	a.Intake = intake.New(intake.Service{
		DB: a.db, Blobs: a.blobs, Vault: a.vault, Outbound: a.outbound, Log: c.Log, Now: c.Now,
		Content: a.Content, Runner: a.Runner,
	})
	a.Evaluations = &evaluations.Service{DB: a.db, Now: c.Now, Content: a.Content, Runner: a.Runner, Intake: a.Intake}
	a.Bulk = &bulk.Service{DB: a.db, Content: a.Content}
	a.Insights = &insights.Service{DB: a.db, Node: a.node, Content: a.Content, Runner: a.Runner}
	a.Tenants = &tenants.Service{DB: a.db, Identity: a.Identity, Content: a.Content, Runner: a.Runner}
	a.Editor = &editor.Service{DB: a.db, Log: c.Log, Content: a.Content, Runner: a.Runner, Evaluations: a.Evaluations}

	// These are all the calls from a service to a later one. The earlier one declares an interface for each.
	a.Content.Kits, a.Content.Gate = a.Kits, a.Gate
	a.Kits.Gate = a.Gate
	a.Gate.Runner = a.Runner
	a.Runner.Evaluator, a.Runner.Designer = a.Evaluations, a.Editor
}
