// Package storage keeps an environment's unversioned folders, as rows that point at blobs.
package storage

import (
	"cmp"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/names"
)

const (
	// MaxFileBytes is the size limit of a file.
	MaxFileBytes = 5 << 30
	maxFolders   = 200
)

// A Folder is a Storage folder. Sessions see it as a mount with the same name.
type Folder struct {
	ID   string `json:"-"`
	Name string `json:"name"`
	// table names the table of its files. Empty means storage_files.
	table string
}

// Knowledge returns the folder of a kit's documents. It works like a Storage folder, but has a table of its own.
func Knowledge(kitID string) Folder { return Folder{ID: kitID, table: "knowledge_files"} }

func (f Folder) files() string { return cmp.Or(f.table, "storage_files") }

func (f Folder) selectFiles() string {
	return "SELECT path, size, updated_at, hash FROM " + f.files() + " WHERE folder_id = $1"
}

// A StoredFile is a file in a Folder.
type StoredFile struct {
	Path      string  `json:"path"`
	Size      int64   `json:"size"`
	UpdatedAt db.Time `json:"updatedAt"`
	Hash      string  `json:"sha256,omitempty" doc:"In quotes it is the ETag. A remote mount's file has none."`
}

const selectFolders = "SELECT id, name FROM storage_folders WHERE deleted = 0 AND environment_id = $1"

// Folders lists an environment's folders, sorted by name.
func Folders(tx *db.Tx, environmentID string) ([]Folder, error) {
	return db.All[Folder](tx, selectFolders+" ORDER BY name", environmentID)
}

// FindFolder returns the folder with a name, or a not-found problem.
func FindFolder(tx *db.Tx, environmentID, name string) (Folder, error) {
	return db.Find[Folder](tx, problem.NotFound("folder", name), selectFolders+" AND name = $2", environmentID, name)
}

// CreateFolder creates an empty folder.
func CreateFolder(tx *db.Tx, environmentID, name string) (Folder, error) {
	f := Folder{ID: db.NewID(), Name: name}
	others, err := Folders(tx, environmentID)
	if err != nil {
		return f, err
	}
	if len(others) >= maxFolders {
		return f, problem.TooLarge("An environment has at most %d Storage folders.", maxFolders)
	}
	return f, tx.Exec("INSERT INTO storage_folders (id, environment_id, name) VALUES ($1, $2, $3)", f.ID, environmentID, name)
}

// Hide begins the folder's deletion. Nothing finds it any more, and its name is free.
func (f Folder) Hide(tx *db.Tx) error {
	return tx.Exec("UPDATE storage_folders SET deleted = 1, name = '/' || id WHERE id = $1", f.ID)
}

// Copy copies one environment's folders to another. The copies share the same blobs.
func Copy(tx *db.Tx, from, to string) error {
	folders, err := Folders(tx, from)
	if err != nil {
		return err
	}
	for _, folder := range folders {
		copied, err := CreateFolder(tx, to, folder.Name)
		if err != nil {
			return err
		}
		err = tx.Exec(`INSERT INTO storage_files (folder_id, path, organization_id, hash, size, updated_at)
			SELECT $2, path, organization_id, hash, size, updated_at FROM storage_files WHERE folder_id = $1`, folder.ID, copied.ID)
		if err != nil {
			return err
		}
	}
	return nil
}

// List returns the folder's files, sorted by path.
func (f Folder) List(tx *db.Tx, c db.Cursor) (db.Page[StoredFile], error) {
	files, err := db.All[StoredFile](tx, f.selectFiles()+" AND path > $2 ORDER BY path LIMIT $3", f.ID, c.After, c.Fetch())
	return db.PageOf(c, files, func(file StoredFile) string { return file.Path }), err
}

// Find returns the file at a path, or a not-found problem.
func (f Folder) Find(tx *db.Tx, path string) (StoredFile, error) {
	return db.Find[StoredFile](tx, problem.NotFound("file", path), f.selectFiles()+" AND path = $2", f.ID, path)
}

// CheckRoom fails if a parent of the path is a file, or if the path is a folder that has files.
func (f Folder) CheckRoom(tx *db.Tx, path string) error {
	for _, parent := range names.Parents(path) {
		_, err := f.Find(tx, parent)
		if err == nil {
			return names.Clash(path, parent)
		}
		if !problem.Missing(err) {
			return err
		}
	}
	below, found, err := db.Maybe[StoredFile](tx, f.selectFiles()+" AND path > $2 AND path < $3 LIMIT 1", f.ID, path+"/", path+"0") // 0 follows /
	if found {
		return names.Clash(path, below.Path)
	}
	return err
}

// Put stores an uploaded blob as the file at a path.
func (f Folder) Put(tx *db.Tx, organization, path string, upload blob.Blob) (StoredFile, error) {
	file := StoredFile{path, upload.Size, tx.Now, upload.Hash}
	if err := f.CheckRoom(tx, path); err != nil {
		return file, err
	}
	if err := blob.Keep(tx, organization, upload); err != nil {
		return file, err
	}
	return file, tx.Exec(`INSERT INTO `+f.files()+` (folder_id, path, organization_id, hash, size, updated_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (folder_id, path) DO UPDATE SET hash = excluded.hash, size = excluded.size, updated_at = excluded.updated_at`,
		f.ID, path, organization, file.Hash, file.Size, file.UpdatedAt)
}

// Remove deletes one file.
func (f Folder) Remove(tx *db.Tx, path string) error {
	return tx.Change(problem.NotFound("file", path), "DELETE FROM "+f.files()+" WHERE folder_id = $1 AND path = $2", f.ID, path)
}
