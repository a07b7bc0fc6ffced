package httpapi

import (
	"io"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/wire"
)

const (
	maxEditsBytes   = 64 << 20
	maxProfileBytes = 32 << 20
)

var (
	atCommit   = option{"commit", "query", "string", "One of the environment's versions, in place of the draft."}
	conditions = []option{
		{"If-Match", "header", "string", "The ETag that was read. If it has changed, the answer is 412."},
		{"If-None-Match", "header", "string", "With *, the answer is 412 if it exists."},
	}
)

func (s *Server) draftRoutes() {
	const files, file = environmentPath + "/files", environmentPath + "/files/{path...}"

	list(s, route{on: "GET " + files, id: "listFiles", about: "List the files", needs: access.ReadAgent,
		options: []option{atCommit, {"folder", "query", "string", "Only those below this one."}}},
		func(c *call) (db.Page[versions.File], error) {
			return s.app.Content.Files(c, c.env, c.query("commit"), c.query("folder"), c.cursor)
		})
	add(s, route{on: "POST " + files, id: "saveFiles", about: "Write and delete several files of the draft, all or none", needs: access.WriteAgent, limit: maxEditsBytes},
		func(c *call, in content.Edits) (content.Saved, error) { return s.app.Content.SaveFiles(c, c.env, in) })
	get(s, route{on: "GET " + file, id: "readFile", about: "Read a file", needs: access.ReadAgent, options: []option{atCommit}},
		func(c *call) (download, error) { return c.readFile(c.path("path")) })
	add(s, route{on: "PUT " + file, id: "writeFile", about: "Write a file of the draft", needs: access.WriteAgent, limit: versions.MaxFileBytes, options: conditions}, writeFile)
	do(s, route{on: "DELETE " + file, id: "deleteFile", about: "Delete a file of the draft", needs: access.WriteAgent, options: conditions},
		func(c *call) error {
			_, err := s.app.Content.SaveFiles(c, c.env, content.Edits{Files: []content.Edit{{Path: c.path("path"), Delete: true, Condition: c.condition()}}})
			return err
		})
	get(s, route{on: "GET " + environmentPath + "/validation", id: "validate", about: "Validate every workflow", needs: access.ReadAgent, options: []option{atCommit}},
		func(c *call) (content.Validation, error) { return s.app.Content.Validate(c, c.env, c.query("commit")) })
	s.editorRoutes()

	get(s, route{on: "GET " + environmentPath + "/profile", id: "getProfile", about: "Read the prompt, description, model and recursion limit", needs: access.ReadAgent},
		func(c *call) (content.Profile, error) { return c.tagged(s.app.Content.Profile(c, c.env)) })
	add(s, route{on: "PATCH " + environmentPath + "/profile", id: "changeProfile", about: "Save any part of the profile, all or none", needs: access.WriteAgent,
		limit: maxProfileBytes, options: conditions[:1]}, changeProfile)
	get(s, route{on: "GET " + environmentPath + "/icon", id: "getIcon", about: "Read the icon, as a PNG", needs: access.ReadAgent, options: []option{atCommit}},
		func(c *call) (download, error) {
			icon, err := c.readFile(authored.IconFile)
			icon.contentType = "image/png"
			return icon, err
		})
	add(s, route{on: "PUT " + environmentPath + "/icon", id: "setIcon", about: "Make the icon from a PNG, JPEG, WebP or GIF", needs: access.WriteAgent, limit: authored.MaxPictureBytes},
		func(c *call, in upload) (content.Profile, error) {
			picture, err := io.ReadAll(in.Content)
			if err != nil {
				return content.Profile{}, err
			}
			return changeProfile(c, content.ProfileChange{Icon: wire.Clearable[[]byte]{Value: picture, Given: true}})
		})
	get(s, route{on: "DELETE " + environmentPath + "/icon", id: "deleteIcon", about: "Remove the icon", needs: access.WriteAgent},
		func(c *call) (content.Profile, error) {
			return changeProfile(c, content.ProfileChange{Icon: wire.Clearable[[]byte]{Given: true}})
		})
}

func (c *call) readFile(path string) (download, error) {
	data, err := c.server.app.Content.ReadFile(c, c.env, path, c.query("commit"))
	return inMemory(data, git.BlobHash(data).String()), err
}

func writeFile(c *call, in upload) (file versions.File, err error) {
	edit := content.Edit{Path: c.path("path"), Condition: in.Condition}
	if err := content.CheckWritable(edit.Path); err != nil {
		return file, err
	}
	if edit.Base64, err = io.ReadAll(in.Content); err != nil {
		return file, err
	}
	saved, err := c.server.app.Content.SaveFiles(c, c.env, content.Edits{Files: []content.Edit{edit}})
	if err != nil {
		return file, err
	}
	c.tag(saved.Files[0].Hash)
	return saved.Files[0], nil
}

func changeProfile(c *call, in content.ProfileChange) (content.Profile, error) {
	return c.tagged(c.server.app.Content.ChangeProfile(c, c.env, in, c.condition()))
}

func (c *call) tagged(profile content.Profile, err error) (content.Profile, error) {
	c.tag(profile.Tag())
	return profile, err
}
