package kits

import (
	"bytes"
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

// Knowledge lists the kit's documents, sorted by path.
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

// OpenKnowledge opens a document for streaming. The caller must close it.
func (s *Service) OpenKnowledge(ctx context.Context, ref *Ref, path string) (wire.Download, error) {
	file, err := readingKit(ctx, s, ref, func(tx *db.Tx, kit Row) (storage.StoredFile, error) {
		return storage.Knowledge(kit.ID).Find(tx, path)
	})
	if err != nil {
		return wire.Download{}, err
	}
	opened, err := s.Blobs.Open(ctx, ref.Caller.Organization.ID, file.Hash)
	return wire.Download{ReadSeekCloser: opened, Hash: file.Hash}, err
}

// PutKnowledge stores a document together with its search index, so that a search finds it at once.
func (s *Service) PutKnowledge(ctx context.Context, ref *Ref, path string, upload wire.Upload) (KnowledgeFile, error) {
	// The first check spares the caller an upload that would be refused. Uploading and
	// indexing happen outside any transaction, so the check is repeated after them.
	_, err := readingKit(ctx, s, ref, func(tx *db.Tx, kit Row) (any, error) {
		return nil, kit.checkDocument(tx, path, upload.Condition)
	})
	if err != nil {
		return KnowledgeFile{}, err
	}
	data, err := io.ReadAll(upload.Content)
	if err != nil {
		return KnowledgeFile{}, err
	}
	index := knowledge.Read(ctx, path, data)
	uploaded, err := s.Blobs.Upload(ctx, bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return KnowledgeFile{}, err
	}
	return changingKit(ctx, s, ref, "knowledge.save", func(tx *db.Tx, kit Row, entry *audit.Entry) (KnowledgeFile, error) {
		if err := kit.checkDocument(tx, path, upload.Condition); err != nil {
			return KnowledgeFile{}, err
		}
		stored, err := storage.Knowledge(kit.ID).Put(tx, kit.OrganizationID, path, uploaded)
		if err != nil {
			return KnowledgeFile{}, err
		}
		entry.Detail = path
		return KnowledgeFile{StoredFile: stored, Note: index.Note}, index.Save(tx, kit.ID, path)
	})
}

// checkDocument fails if a document could not be saved at a path.
func (k Row) checkDocument(tx *db.Tx, path string, condition wire.Condition) error {
	old, err := storage.Knowledge(k.ID).Find(tx, path)
	if problem.Missing(err) {
		err = knowledge.CheckRoom(tx, k.ID)
	}
	if err != nil {
		return err
	}
	if err := names.CheckPath(path); err != nil {
		return err
	}
	return condition.Check(path, old.Hash)
}

// DeleteKnowledge removes one document.
func (s *Service) DeleteKnowledge(ctx context.Context, ref *Ref, path string) error {
	_, err := changingKit(ctx, s, ref, "knowledge.delete", func(tx *db.Tx, kit Row, entry *audit.Entry) (any, error) {
		entry.Detail = path
		return nil, storage.Knowledge(kit.ID).Remove(tx, path)
	})
	return err
}

// A PageHit is the best passages for a query. Clients that are generated from the API know it by this name.
type PageHit struct {
	db.Page[knowledge.Hit]
	Note string `json:"note,omitempty" doc:"Why the kit's embedding model took no part."`
}

// Search returns what an agent's search_knowledge tool would find if it could read every document.
func (s *Service) Search(ctx context.Context, ref *Ref, query string) (found PageHit, err error) {
	kit, err := Find(s.DB.Live(ctx), ref.Caller.Organization.ID, ref.Slug)
	if err != nil {
		return found, err
	}
	meaning, err := s.Embedder.MeaningOf(ctx, kit.ID, query, nil)
	if err != nil {
		return found, err
	}
	if meaning.Failure != "" {
		found.Note = "This search went by words alone. " + meaning.Failure
	}
	found.Items, err = db.Reading(ctx, s.DB, func(tx *db.Tx) ([]knowledge.Hit, error) {
		return knowledge.Search(tx, kit.ID, query, meaning, knowledge.MaxHits, nil)
	})
	return found, err
}
