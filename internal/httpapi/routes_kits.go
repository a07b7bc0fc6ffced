package httpapi

import (
	"net/http"
	"strconv"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/knowledge"
	"github.com/archmax/archmax/internal/service/wire"
)

const kitPath = "/kits/{kit}"

func (c *call) kit() *kits.Ref { return kits.RefTo(c.caller, c.path("kit")) }

func (c *call) taggedKit(kit kits.Kit, err error) (kits.Kit, error) {
	c.tag(strconv.FormatInt(kit.Revision, 10))
	return kit, err
}

func (s *Server) kitRoutes() {
	const manage, document, link = access.ManageKits, kitPath + "/knowledge/{path...}", environmentPath + "/kit"

	list(s, route{on: "GET /kits", id: "listKits", about: "List the kits", needs: manage, options: []option{{"project", "query", "string", "Only those of the project with this slug."}}},
		func(c *call) (db.Page[kits.Kit], error) {
			return s.app.Kits.Kits(c, c.caller, c.query("project"), c.cursor)
		})
	add(s, route{on: "POST /kits", id: "createKit", about: "Create a kit", needs: manage, status: http.StatusCreated},
		func(c *call, in kits.NewKit) (kits.Kit, error) {
			return c.taggedKit(s.app.Kits.CreateKit(c, c.caller, in))
		})
	get(s, route{on: "GET " + kitPath, id: "getKit", about: "Describe a kit, with who is linked to it", needs: manage},
		func(c *call) (kits.Kit, error) { return c.taggedKit(s.app.Kits.Kit(c, c.kit())) })
	add(s, route{on: "PATCH " + kitPath, id: "changeKit", about: "Change a kit, for every linked environment", needs: manage, options: append([]option{confirmation}, conditions...)},
		func(c *call, in kits.KitChange) (kits.Kit, error) {
			return c.taggedKit(s.app.Kits.ChangeKit(c, c.kit(), in, c.condition()))
		})
	do(s, route{on: "DELETE " + kitPath, id: "deleteKit", about: "Delete a kit that has no links", needs: manage},
		func(c *call) error { return s.app.Kits.DeleteKit(c, c.kit()) })
	get(s, route{on: "GET " + kitPath + "/tools", id: "listKitTools", about: "Ask the kit's MCP servers for their tools", needs: manage},
		func(c *call) (db.Page[kits.ServerTools], error) { return s.app.Kits.ListTools(c, c.kit()) })

	list(s, route{on: "GET " + kitPath + "/knowledge", id: "listKnowledge", about: "List the documents", needs: manage},
		func(c *call) (db.Page[kits.KnowledgeFile], error) { return s.app.Kits.Knowledge(c, c.kit(), c.cursor) })
	get(s, route{on: "GET " + document, id: "readKnowledge", about: "Read a document", needs: manage},
		func(c *call) (out download, err error) {
			out.Download, err = s.app.Kits.OpenKnowledge(c, c.kit(), c.path("path"))
			return out, err
		})
	add(s, route{on: "PUT " + document, id: "writeKnowledge", about: "Store and index a document", needs: manage, limit: knowledge.MaxFileBytes, options: conditions},
		func(c *call, in upload) (kits.KnowledgeFile, error) {
			return s.app.Kits.PutKnowledge(c, c.kit(), c.path("path"), wire.Upload(in))
		})
	do(s, route{on: "DELETE " + document, id: "deleteKnowledge", about: "Delete a document", needs: manage},
		func(c *call) error { return s.app.Kits.DeleteKnowledge(c, c.kit(), c.path("path")) })
	get(s, route{on: "GET " + kitPath + "/search", id: "searchKnowledge", about: "Find the best passages, as an agent would", needs: manage,
		options: []option{{"query", "query", "string", "Words, with no syntax."}}},
		func(c *call) (kits.PageHit, error) { return s.app.Kits.Search(c, c.kit(), c.query("query")) })

	const embedding = kitPath + "/embedding"
	get(s, route{on: "GET " + embedding, id: "getEmbedding", about: "Describe the embedding model, with its progress and cost", needs: manage},
		func(c *call) (kits.Embedding, error) { return s.app.Kits.Embedding(c, c.kit()) })
	add(s, route{on: "PUT " + embedding, id: "setEmbedding", about: "Name the embedding model, and start to embed the documents", needs: manage},
		func(c *call, in kits.EmbeddingChange) (kits.Embedding, error) {
			return s.app.Kits.SetEmbedding(c, c.kit(), in)
		})
	do(s, route{on: "DELETE " + embedding, id: "removeEmbedding", about: "Search by words alone again", needs: manage},
		func(c *call) error { return s.app.Kits.RemoveEmbedding(c, c.kit()) })
	add(s, route{on: "POST " + embedding + "/test", id: "testEmbedding", about: "Try an embedding model without saving it", needs: manage},
		func(c *call, in kits.EmbeddingChange) (knowledge.Trial, error) {
			return s.app.Kits.TestEmbedding(c, c.kit(), in)
		})

	get(s, route{on: "GET " + link, id: "getLink", about: "Tell which kit is linked", needs: access.ReadAgent},
		func(c *call) (kits.KitLink, error) { return s.app.Kits.LinkedKit(c, c.env) })
	add(s, route{on: "PUT " + link, id: "link", about: "Link a kit, or change the link's variables", needs: manage, options: []option{confirmation}},
		func(c *call, in kits.NewLink) (kits.KitLink, error) { return s.app.Kits.Link(c, c.env, in) })
	do(s, route{on: "DELETE " + link, id: "unlink", about: "Unlink the kit", needs: manage, options: []option{confirmation}},
		func(c *call) error { return s.app.Kits.Unlink(c, c.env) })

	s.sandboxRoutes()
	s.tenantRoutes()
}
