package httpapi

import (
	"net/http"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/machines"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/wire"
)

func (s *Server) sandboxRoutes() {
	const terminal = environmentPath + "/terminal"

	get(s, route{on: "GET /sandbox", id: "getSandboxSupport", about: "Tell what this node can do for machines, with the runtimes and CLIs", needs: access.ReadOrganization},
		func(c *call) (machines.SandboxSupport, error) { return s.app.Machines.SandboxSupport(c), nil })
	get(s, route{on: "GET " + terminal, id: "getTerminal", about: "Describe the sandbox that sessions get", needs: access.ReadAgent},
		func(c *call) (machines.Terminal, error) { return s.app.Machines.Terminal(c, c.env) })
	add(s, route{on: "PUT " + terminal, id: "setTerminal", about: "Replace the environment's own sandbox settings", needs: access.WriteAgent, options: []option{confirmation}},
		func(c *call, in kits.SandboxChange) (machines.Terminal, error) {
			return s.app.Machines.SetTerminal(c, c.env, &in)
		})
	do(s, route{on: "DELETE " + terminal, id: "deleteTerminal", about: "Remove them, with their snapshots", needs: access.WriteAgent, options: []option{confirmation}},
		func(c *call) error {
			_, err := s.app.Machines.SetTerminal(c, c.env, nil)
			return err
		})

	for _, place := range []sandboxPlace{
		{kitPath, "Kit", access.ManageKits, func(c *call) *machines.SandboxRef { return machines.KitSandbox(c.kit()) }},
		{terminal, "Terminal", access.WriteAgent, func(c *call) *machines.SandboxRef { return s.app.Machines.OwnSandbox(c.env) }},
	} {
		place.snapshotRoutes(s)
		place.machineRoutes(s)
	}
}

// A sandboxPlace is a path that has a sandbox's routes below it.
type sandboxPlace struct {
	path, name string
	needs      access.Permission
	box        func(*call) *machines.SandboxRef
}

func (p sandboxPlace) route(method, path, id, about string) route {
	return route{on: method + " " + p.path + path, id: id + "Of" + p.name, about: about, needs: p.needs}
}

func (p sandboxPlace) snapshotRoutes(s *Server) {
	const one = "/snapshots/{snapshot}"

	image := p.route("PUT", "/image", "putImage", "Upload a root file system's tar, an OCI layout's, or the output of docker save")
	image.limit = machines.MaxImageBytes
	add(s, image, func(c *call, in upload) (kits.Sandbox, error) {
		return s.app.Machines.PutImage(c, p.box(c), wire.Upload(in))
	})

	bake := p.route("POST", "/snapshots", "bake", "Bake a snapshot, which becomes the current one if it succeeds")
	bake.status, bake.options = http.StatusCreated, []option{{"wait", "query", "boolean", "Answer when the bake has ended."}}
	get(s, bake, func(c *call) (machines.SnapshotDetail, error) {
		return s.app.Machines.Bake(c, p.box(c), c.flag("wait"))
	})
	list(s, p.route("GET", "/snapshots", "listSnapshots", "List the snapshots, newest first, with the ends of their logs"),
		func(c *call) (db.Page[machines.SnapshotDetail], error) {
			return s.app.Machines.Snapshots(c, p.box(c), c.cursor)
		})
	get(s, p.route("GET", one, "getSnapshot", "Describe a snapshot, with its log"),
		func(c *call) (machines.SnapshotDetail, error) {
			return s.app.Machines.Snapshot(c, p.box(c), c.path("snapshot"))
		})
	get(s, p.route("POST", one+"/restore", "restoreSnapshot", "Make it the current one"),
		func(c *call) (machines.SnapshotDetail, error) {
			return s.app.Machines.RestoreSnapshot(c, p.box(c), c.path("snapshot"))
		})
	do(s, p.route("DELETE", one, "deleteSnapshot", "Delete a snapshot that is not current, or stop its bake"),
		func(c *call) error { return s.app.Machines.DeleteSnapshot(c, p.box(c), c.path("snapshot")) })

	events := p.route("GET", one+"/events", "streamBake", "Stream the snapshot until its bake ends, each time with the new part of its log")
	events.options = []option{lastEvent}
	get(s, events, func(c *call) (sessions.Stream, error) {
		after, err := c.lastEvent()
		if err != nil {
			return nil, err
		}
		return s.app.Machines.BakeEvents(c, p.box(c), c.path("snapshot"), int(min(after, 1<<30)))
	})
}

func (p sandboxPlace) machineRoutes(s *Server) {
	onMachine := func(method, path, id, about string) route {
		r := p.route(method, "/machines/{machine}"+path, id, about)
		r.elsewhere = func(c *call) (string, error) { return s.app.Machines.NodeOf(c, p.box(c), c.path("machine")) }
		return r
	}

	start := p.route("POST", "/machines", "startMachine", "Start a machine, which stops after 10 idle minutes")
	start.status = http.StatusCreated
	add(s, start, func(c *call, in machines.NewMachine) (sandboxes.Machine, error) {
		return s.app.Machines.StartMachine(c, p.box(c), in)
	})
	list(s, p.route("GET", "/machines", "listMachines", "List the machines that were started by hand"),
		func(c *call) (db.Page[sandboxes.Machine], error) {
			return s.app.Machines.Machines(c, p.box(c), c.cursor)
		})
	do(s, onMachine("DELETE", "", "stopMachine", "Stop a machine, and discard what it wrote"),
		func(c *call) error { return s.app.Machines.StopMachine(c, p.box(c), c.path("machine")) })
	add(s, onMachine("POST", "/exec", "exec", "Run a shell line as root"),
		func(c *call, in machines.Command) (machines.CommandResult, error) {
			return s.app.Machines.Exec(c, p.box(c), c.path("machine"), in)
		})
	get(s, onMachine("GET", "/files/{path...}", "readMachineFile", "Read a file, by its path from the root"),
		func(c *call) (out piped, err error) {
			out.ReadCloser, err = s.app.Machines.ReadMachineFile(c, p.box(c), c.path("machine"), c.path("path"))
			return out, err
		})
	write := onMachine("PUT", "/files/{path...}", "writeMachineFile", "Write a file, and make its folders")
	write.limit = storage.MaxFileBytes
	add(s, write, func(c *call, in upload) (none, error) {
		return none{}, s.app.Machines.WriteMachineFile(c, p.box(c), c.path("machine"), c.path("path"), in.Content)
	})
}
