package knowledge

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

// Settings name an embedding model.
type Settings struct {
	BaseURL string   `json:"baseUrl" doc:"The address of an OpenAI-compatible API, before /embeddings."`
	Model   string   `json:"model"`
	Rate    *float64 `json:"rate,omitempty" doc:"USD for a million tokens. Without it, calls are counted but not priced."`
}

// Checked returns the settings in their usual spelling, or a problem.
func (s Settings) Checked() (Settings, error) {
	const maxURL, maxModel, maxRate = 2000, 200, 1e6
	s.Model = strings.TrimSpace(s.Model)
	base, err := url.Parse(strings.TrimSpace(s.BaseURL))
	if _, notWeb := egress.Origin(s.BaseURL); err != nil || notWeb != nil || len(s.BaseURL) > maxURL {
		return s, invalidSettings("Give a base URL such as https://api.openai.com/v1, with no password and up to %d bytes.", maxURL)
	}
	query := base.Query()
	query.Del("api-version") // Azure asks for it.
	switch {
	case len(query) > 0:
		return s, invalidSettings("The base URL is stored unencrypted, so its query may only have api-version. Give a secret as the key.")
	case s.Model == "" || len(s.Model) > maxModel || strings.ContainsFunc(s.Model, unicode.IsControl):
		return s, invalidSettings("Give the model's name, such as text-embedding-3-small, in up to %d bytes.", maxModel)
	case s.Rate != nil && (*s.Rate < 0 || *s.Rate > maxRate):
		return s, invalidSettings("The rate is in USD for a million tokens, from 0 to 1,000,000.")
	}
	base.Path, base.Fragment = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/embeddings"), ""
	s.BaseURL = base.String()
	return s, nil
}

func invalidSettings(format string, args ...any) error {
	return problem.Invalid("embedding.invalid", format, args...)
}

// fingerprint is stored with the vectors, since those of two models cannot be compared.
func (s Settings) fingerprint() string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(s.BaseURL+"\n"+s.Model)))
}

// A Model is a kit's embedding model as it is stored.
type Model struct {
	KitID string
	Settings
	// Failure says why the last attempt to embed passages failed. It is empty if that succeeded.
	Failure string
	// sealedKey is empty if the endpoint needs no key.
	sealedKey []byte
	// run names the one job that may embed the kit's passages. It is empty when there is none.
	run string
}

// ErrNoModel means that a kit is searched by words alone.
var ErrNoModel = problem.New(http.StatusNotFound, "embedding.not_found", "The kit has no embedding model.")

// ModelOf returns a kit's embedding model, or [ErrNoModel].
func ModelOf(tx *db.Tx, kitID string) (Model, error) {
	type row struct {
		BaseURL, Model, Failure, Run string
		Rate                         db.JSON[*float64]
		Variables                    []byte
	}
	r, err := db.Find[row](tx, ErrNoModel, `SELECT e.base_url, e.model, e.failure, e.run, e.rate, e.variables
		FROM kit_embeddings e JOIN kits k ON k.id = e.id AND k.deleted = 0 WHERE e.id = $1`, kitID)
	return Model{KitID: kitID, Settings: Settings{r.BaseURL, r.Model, r.Rate.V}, Failure: r.Failure, sealedKey: r.Variables, run: r.Run}, err
}

const keyVariable = "key"

// HasKey reports whether a key is stored.
func (m Model) HasKey() bool { return len(m.sealedKey) > 0 }

// Key decrypts the key, which is empty if there is none.
func (m Model) Key(v *vault.Vault) (string, error) {
	set, err := variables.Embeddings.Open(v, m.KitID, m.sealedKey)
	return set[keyVariable], err
}

// SaveModel stores a kit's model, and starts a job that embeds what that model has not embedded yet. The new job
// replaces one that waits to try again, so a corrected setting takes effect at once.
func SaveModel(tx *db.Tx, v *vault.Vault, kitID string, s Settings, key string) (err error) {
	var sealed []byte
	if key != "" {
		if sealed, err = variables.Embeddings.Seal(tx, v, kitID, variables.Set{keyVariable: key}); err != nil {
			return err
		}
	}
	if err := tx.Lock("kits", kitID); err != nil {
		return err
	}
	job := EmbedJob{KitID: kitID, Run: db.NewID()}
	err = tx.Exec(`INSERT INTO kit_embeddings (id, base_url, model, rate, variables, failure, run) VALUES ($1, $2, $3, $4, $5, '', $6)
		ON CONFLICT (id) DO UPDATE SET base_url = $2, model = $3, rate = $4, variables = $5, failure = '', run = $6`,
		kitID, s.BaseURL, s.Model, db.JSON[*float64]{V: s.Rate}, sealed, job.Run)
	if err != nil {
		return err
	}
	return jobs.Add(tx, job)
}

// RemoveModel deletes a kit's model and its key. The vectors stay, so that naming the same model again costs nothing.
func RemoveModel(tx *db.Tx, kitID string) error {
	return tx.Change(ErrNoModel, "DELETE FROM kit_embeddings WHERE id = $1", kitID)
}

// Progress counts a kit's passages, and those that its model has embedded.
type Progress struct {
	Passages int64 `json:"passages"`
	Embedded int64 `json:"embedded" doc:"The others are found by their words alone, for now."`
}

// Progress says how far the model has got.
func (m Model) Progress(tx *db.Tx) (Progress, error) {
	return db.Get[Progress](tx, `SELECT CAST(COALESCE(SUM(passages), 0) AS BIGINT) AS passages,
		CAST(COALESCE(SUM(`+embeddedCount+`), 0) AS BIGINT) AS embedded FROM knowledge_documents WHERE kit_id = $1`, m.KitID, m.fingerprint())
}
