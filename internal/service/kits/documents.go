package kits

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/kits/knowledge"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/wire"
)

// A KnowledgeFile is a kit's document.
type KnowledgeFile struct {
	storage.StoredFile
	Note string `json:"note,omitempty" doc:"Why a part of it, or all, cannot be searched."`
}

// Knowledge lists the documents by path.
func (s *Service) Knowledge(ctx context.Context, ref *Ref, at db.Cursor) (db.Page[KnowledgeFile], error) {
	return readingKit(ctx, s, ref, func(tx *db.Tx, kit Row) (db.Page[KnowledgeFile], error) {
		files, err := storage.Knowledge(kit.ID).List(tx, at)
		page := db.Page[KnowledgeFile]{Items: []KnowledgeFile{}, Next: files.Next}
		if err != nil || len(files.Items) == 0 {
			return page, err
		}
		notes, err := knowledge.Notes(tx, kit.ID, files.Items[0].Path, files.Items[len(files.Items)-1].Path)
		for _, file := range files.Items {
			page.Items = append(page.Items, KnowledgeFile{file, notes[file.Path]})
		}
		return page, err
	})
}

// OpenKnowledge reads no content yet.
func (s *Service) OpenKnowledge(ctx context.Context, ref *Ref, path string) (d wire.Download, err error) {
	file, err := readingKit(ctx, s, ref, func(tx *db.Tx, kit Row) (storage.StoredFile, error) {
		return storage.Knowledge(kit.ID).Find(tx, path)
	})
	if d.Hash = file.Hash; err == nil {
		d.ReadSeekCloser, err = s.Blobs.Open(ctx, ref.Caller.Organization.ID, file.Hash)
	}
	return d, err
}

// PutKnowledge stores a document together with its index, so it can be found at once.
func (s *Service) PutKnowledge(ctx context.Context, ref *Ref, path string, in wire.Upload) (file KnowledgeFile, err error) {
	admit := func(tx *db.Tx, kit Row) (any, error) {
		old, err := storage.Knowledge(kit.ID).Find(tx, path)
		if problem.Missing(err) {
			err = knowledge.CheckRoom(tx, kit.ID)
		}
		return nil, cmp.Or(err, names.CheckPath(path), in.Check(path, old.Hash))
	}
	if _, err := readingKit(ctx, s, ref, admit); err != nil {
		return file, err
	}
	content, err := io.ReadAll(in.Content)
	if err != nil {
		return file, err
	}
	index := knowledge.Read(ctx, path, content)
	uploaded, err := s.Blobs.Upload(ctx, bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return file, err
	}
	return changingKit(ctx, s, ref, "knowledge.save", func(tx *db.Tx, kit Row, entry *audit.Entry) (_ KnowledgeFile, err error) {
		if _, err = admit(tx, kit); err == nil {
			file.StoredFile, err = storage.Knowledge(kit.ID).Put(tx, kit.OrganizationID, path, uploaded)
		}
		if entry.Detail, file.Note = path, index.Note; err != nil {
			return file, err
		}
		return file, index.Save(tx, kit.ID, path)
	})
}

// DeleteKnowledge removes one document.
func (s *Service) DeleteKnowledge(ctx context.Context, ref *Ref, path string) error {
	_, err := changingKit(ctx, s, ref, "knowledge.delete", func(tx *db.Tx, kit Row, entry *audit.Entry) (any, error) {
		entry.Detail = path
		return nil, storage.Knowledge(kit.ID).Remove(tx, path)
	})
	return err
}

// Search gives what an agent's search_knowledge would find if every document were open to it.
func (s *Service) Search(ctx context.Context, ref *Ref, query string) (db.Page[knowledge.Hit], error) {
	hits, err := readingKit(ctx, s, ref, func(tx *db.Tx, kit Row) ([]knowledge.Hit, error) {
		return knowledge.Search(tx, kit.ID, query, knowledge.MaxHits, nil)
	})
	return db.Page[knowledge.Hit]{Items: hits}, err
}
