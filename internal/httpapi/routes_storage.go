package httpapi

import (
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/wire"
)

func (s *Server) storageRoutes() {
	const (
		read, write = access.ReadAgent, access.WriteAgent
		folder      = environmentPath + "/storage/{folder}"
		file        = folder + "/{path...}"
		mount       = environmentPath + "/mounts/{mount}"
	)

	list(s, route{on: "GET " + environmentPath + "/storage", id: "listFolders", about: "List the Storage folders", needs: read},
		func(c *call) (db.Page[storage.Folder], error) { return s.app.Content.Folders(c, c.env, c.cursor) })
	get(s, route{on: "PUT " + folder, id: "createFolder", about: "Create an empty folder, unless it exists", needs: write},
		func(c *call) (storage.Folder, error) {
			if c.r.ContentLength != 0 { // someone meant to upload a file
				return storage.Folder{}, problem.Invalid("path.invalid", "A file goes in a folder: send it to storage/<folder>/<path>.")
			}
			return s.app.Content.CreateFolder(c, c.env, c.path("folder"))
		})
	list(s, route{on: "GET " + folder, id: "listStored", about: "List a folder's files", needs: read},
		func(c *call) (db.Page[storage.StoredFile], error) {
			return s.app.Content.StoredFiles(c, c.env, c.path("folder"), c.cursor)
		})
	do(s, route{on: "DELETE " + folder, id: "deleteFolder", about: "Delete a folder with its files", needs: write, options: []option{confirmation}},
		func(c *call) error { return s.app.Content.DeleteFolder(c, c.env, c.path("folder")) })
	get(s, route{on: "GET " + file, id: "readStored", about: "Stream a file, or a range of it", needs: read},
		func(c *call) (out download, err error) {
			out.Download, err = s.app.Content.OpenStored(c, c.env, c.path("folder"), c.path("path"))
			return out, err
		})
	add(s, route{on: "PUT " + file, id: "writeStored", about: "Stream a file in, and create its folder", needs: write, limit: storage.MaxFileBytes, options: conditions},
		func(c *call, in upload) (storage.StoredFile, error) {
			stored, err := s.app.Content.Store(c, c.env, c.path("folder"), c.path("path"), wire.Upload(in))
			c.tag(stored.Hash)
			return stored, err
		})
	do(s, route{on: "DELETE " + file, id: "deleteStored", about: "Delete a file", needs: write, options: conditions},
		func(c *call) error {
			return s.app.Content.DeleteStored(c, c.env, c.path("folder"), c.path("path"), c.condition())
		})

	list(s, route{on: "GET " + environmentPath + "/mounts", id: "listMounts", about: "List the draft's remote mounts", needs: read},
		func(c *call) (db.Page[content.RemoteMount], error) { return s.app.Content.Mounts(c, c.env, c.cursor) })
	add(s, route{on: "PUT " + mount, id: "putMount", about: "Save a remote mount in the draft", needs: write, limit: content.MaxDeclarationBytes, options: conditions},
		func(c *call, in declaration[authored.Mount]) (content.RemoteMount, error) {
			return s.app.Content.PutMount(c, c.env, c.path("mount"), in.replacing(c, authored.MountFile(c.path("mount"))), c.condition())
		})
	do(s, route{on: "DELETE " + mount, id: "deleteMount", about: "Delete a remote mount, and nothing in its bucket", needs: write, options: conditions},
		func(c *call) error { return s.app.Content.DeleteMount(c, c.env, c.path("mount"), c.condition()) })
	list(s, route{on: "GET " + mount + "/files", id: "listRemote", about: "List a remote mount's files, live", needs: read},
		func(c *call) (db.Page[storage.StoredFile], error) {
			return s.app.Content.RemoteFiles(c, c.env, c.path("mount"), c.cursor)
		})
	get(s, route{on: "GET " + mount + "/files/{path...}", id: "readRemote", about: "Stream a remote mount's file, live", needs: read},
		func(c *call) (out download, err error) {
			out.Download, err = s.app.Content.OpenRemote(c, c.env, c.path("mount"), c.path("path"))
			return out, err
		})
}
