package kits

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/kits/knowledge"
	"github.com/archmax/archmax/internal/service/spend"
	"github.com/archmax/archmax/internal/service/wire"
)

// An Embedding is a kit's embedding model as the API shows it.
type Embedding struct {
	knowledge.Settings
	HasKey bool `json:"hasKey"`
	knowledge.Progress
	Error string      `json:"error,omitempty" doc:"Why the last attempt to embed passages failed. The server keeps trying."`
	Spend spend.Total `json:"spend" doc:"The kit's own calls so far. An agent's searches count towards its workflow."`
}

// An EmbeddingChange is a request to name a kit's embedding model, or to test one. Fields that are left out keep their values.
type EmbeddingChange struct {
	BaseURL string                   `json:"baseUrl,omitempty" doc:"The address of an OpenAI-compatible API, before /embeddings."`
	Model   string                   `json:"model,omitempty"`
	Rate    wire.Clearable[*float64] `json:"rate,omitempty" doc:"USD for a million tokens. null removes it, and so does a change of model that gives none."`
	Key     *string                  `json:"key,omitempty" maxLength:"8192" doc:"It is sent as a bearer token, and never shown. Empty means none."`
}

// Embedding describes the kit's embedding model. It fails with a not-found problem if there is none.
func (s *Service) Embedding(ctx context.Context, ref *Ref) (Embedding, error) {
	return readingKit(ctx, s, ref, viewEmbedding)
}

func viewEmbedding(tx *db.Tx, kit Row) (view Embedding, err error) {
	m, err := knowledge.ModelOf(tx, kit.ID)
	if err != nil {
		return view, err
	}
	view = Embedding{Settings: m.Settings, HasKey: m.HasKey(), Error: m.Failure}
	if view.Progress, err = m.Progress(tx); err != nil {
		return view, err
	}
	view.Spend, err = spend.KitTotal(tx, kit.ID)
	return view, err
}

// SetEmbedding names the kit's embedding model, without contacting it. A job then embeds the documents.
func (s *Service) SetEmbedding(ctx context.Context, ref *Ref, change EmbeddingChange) (Embedding, error) {
	return changingGatedKit(ctx, s, ref, "kit.embedding.save", func(tx *db.Tx, kit Row, entry *audit.Entry) (Embedding, error) {
		settings, key, err := s.resolveEmbedding(tx, kit, change)
		if err != nil {
			return Embedding{}, err
		}
		if err := knowledge.SaveModel(tx, s.Vault, kit.ID, settings, key); err != nil {
			return Embedding{}, err
		}
		entry.Detail = settings.Model + " at " + settings.BaseURL
		return viewEmbedding(tx, kit)
	})
}

// RemoveEmbedding makes the kit's searches go by words alone.
func (s *Service) RemoveEmbedding(ctx context.Context, ref *Ref) error {
	_, err := changingKit(ctx, s, ref, "kit.embedding.delete", func(tx *db.Tx, kit Row, _ *audit.Entry) (any, error) {
		return nil, knowledge.RemoveModel(tx, kit.ID)
	})
	return err
}

// TestEmbedding tries settings without saving them. It sends none of the kit's documents.
func (s *Service) TestEmbedding(ctx context.Context, ref *Ref, change EmbeddingChange) (knowledge.Trial, error) {
	var settings knowledge.Settings
	var key string
	kitID, err := readingKit(ctx, s, ref, func(tx *db.Tx, kit Row) (_ string, err error) {
		settings, key, err = s.resolveEmbedding(tx, kit, change)
		return kit.ID, err
	})
	if err != nil {
		return knowledge.Trial{}, err
	}
	return s.Embedder.Try(ctx, kitID, settings, key), nil
}

// resolveEmbedding completes a change with what is stored, and checks it. A stored key never follows a change to another origin.
func (s *Service) resolveEmbedding(tx *db.Tx, kit Row, change EmbeddingChange) (settings knowledge.Settings, key string, err error) {
	old, err := knowledge.ModelOf(tx, kit.ID)
	if err != nil && !errors.Is(err, knowledge.ErrNoModel) {
		return settings, "", err
	}
	settings = knowledge.Settings{BaseURL: cmp.Or(change.BaseURL, old.BaseURL), Model: cmp.Or(change.Model, old.Model), Rate: change.Rate.Value}
	if settings, err = settings.Checked(); err != nil {
		return settings, "", err
	}
	if !change.Rate.Given && settings.Model == old.Model {
		settings.Rate = old.Rate
	}
	if change.Key != nil {
		if key = strings.TrimSpace(*change.Key); strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
			return settings, "", problem.Invalid("embedding.invalid", "The key holds a line break, a curly quote or another character that cannot go in a header. Copy it again.")
		}
		return settings, key, nil
	}
	was, _ := egress.Origin(old.BaseURL) // A stored one has been checked.
	if now, _ := egress.Origin(settings.BaseURL); old.HasKey() && now != was {
		return settings, "", problem.Invalid("embedding.key_needed", "The stored key is for %s, and is not sent to %s. Give a key for it, or say that it needs none.", was, now)
	}
	key, err = old.Key(s.Vault)
	return settings, key, err
}
