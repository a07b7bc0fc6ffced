package httpapi

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/connections"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/openapi"
)

func (s *Server) connectionRoutes() {
	const folder, credentials, read, write = environmentPath + "/connections", environmentPath + "/credentials", access.ReadAgent, access.WriteAgent

	list(s, route{on: "GET " + folder, id: "listConnections", about: "List the draft's connections, and those it inherits", needs: read},
		func(c *call) (db.Page[content.Connection], error) {
			return s.app.Content.Connections(c, c.env, c.cursor)
		})
	add(s, route{on: "PUT " + folder + "/{connection}", id: "putConnection", about: "Save a connection in the draft", needs: write,
		limit: content.MaxDeclarationBytes, options: conditions},
		func(c *call, in declaration[content.ConnectionKeys]) (content.Connection, error) {
			return s.app.Content.PutConnection(c, c.env, c.path("connection"), in.replacing(c, connection.File(c.path("connection"))), c.condition())
		})
	do(s, route{on: "DELETE " + folder + "/{connection}", id: "deleteConnection", about: "Delete one of the draft's own connections", needs: write, options: conditions},
		func(c *call) error {
			return s.app.Content.DeleteConnection(c, c.env, c.path("connection"), c.condition())
		})
	add(s, route{on: "POST " + folder + "/{connection}/test", id: "testConnection", about: "Call a connection of the draft, without changing anything there", needs: write},
		func(c *call, _ none) (connections.ConnectionTest, error) {
			return s.app.Connections.Test(c, c.env, c.path("connection"))
		})
	add(s, route{on: "POST " + environmentPath + "/openapi/operations", id: "listOperations", about: "List the operations of an OpenAPI document", needs: write, limit: connections.MaxRequestBytes},
		func(c *call, in connections.OpenAPISource) (openapi.Listing, error) {
			return s.app.Connections.ListOperations(c, in)
		})
	add(s, route{on: "POST " + environmentPath + "/openapi/import", id: "importOperations", about: "Save chosen operations of an OpenAPI document in the draft", needs: write, limit: connections.MaxRequestBytes},
		func(c *call, in connections.OpenAPIImport) (connections.ImportedDocument, error) {
			return s.app.Connections.Import(c, c.env, in)
		})

	list(s, route{on: "GET " + credentials, id: "listCredentials", about: "List the credentials, without their values", needs: read},
		func(c *call) (db.Page[content.Credential], error) {
			return s.app.Content.Credentials(c, c.env, c.cursor)
		})
	add(s, route{on: "PUT " + credentials + "/{credential}", id: "putCredential", about: "Save a credential, which can never be read back", needs: write, options: []option{confirmation}},
		func(c *call, in content.Secret) (content.Credential, error) {
			return s.app.Content.PutCredential(c, c.env, c.path("credential"), in)
		})
	do(s, route{on: "DELETE " + credentials + "/{credential}", id: "deleteCredential", about: "Delete one of the environment's own credentials", needs: write, options: []option{confirmation}},
		func(c *call) error { return s.app.Content.DeleteCredential(c, c.env, c.path("credential")) })
}
