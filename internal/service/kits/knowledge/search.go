package knowledge

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
)

const (
	// DefaultHits is the number of results that an agent gets unless it asks for more.
	DefaultHits = 5
	// MaxHits limits the number of results.
	MaxHits = 50

	maxQueryBytes = 1000
	// BM25's usual constants: how soon repeating a term stops counting, and how much length counts against a passage.
	saturation, lengthWeight = 1.2, 0.75
)

// A Hit is a passage that matches.
type Hit struct {
	Path  string  `json:"path"`
	Page  int     `json:"page,omitempty" doc:"Of a PDF, or the number of a slide."`
	Line  int     `json:"line,omitempty" doc:"Where it starts in a text or Markdown file."`
	Text  string  `json:"text" db:"content"`
	Score float64 `json:"score"`
}

// Place returns the path with the page or the line, as in "guide.pdf, page 3".
func (h Hit) Place() string {
	switch {
	case h.Page > 0:
		return fmt.Sprintf("%s, page %d", h.Path, h.Page)
	case h.Line > 0:
		return fmt.Sprintf("%s, line %d", h.Path, h.Line)
	}
	return h.Path
}

type passageKey struct {
	document string
	number   uint64
}

func (k passageKey) compare(other passageKey) int {
	return cmp.Or(cmp.Compare(k.document, other.document), cmp.Compare(k.number, other.number))
}

// ErrAllClosed means that the kit has documents, but the caller may read none of them.
var ErrAllClosed = errors.New("none of the documents may be read")

// A corpus is the documents that a search may see.
type corpus struct {
	documents       map[string]bool
	passages, words float64
}

func openCorpus(tx *db.Tx, kitID string, mayRead func(path string) bool) (corpus, error) {
	type row struct {
		ID, Path        string
		Passages, Words int64
	}
	c, closed := corpus{documents: map[string]bool{}}, false
	err := db.Each(tx, func(r row) error {
		if mayRead != nil && !mayRead(r.Path) {
			closed = true
			return nil
		}
		c.documents[r.ID], c.passages, c.words = true, c.passages+float64(r.Passages), c.words+float64(r.Words)
		return nil
	}, "SELECT id, path, passages, words FROM knowledge_documents WHERE kit_id = $1", kitID)
	if err != nil {
		return c, err
	}
	if closed && len(c.documents) == 0 {
		return c, ErrAllClosed
	}
	return c, nil
}

// Search returns the best passages that contain any word of the query, or are close to its meaning. The query has no
// operators. Documents that mayRead refuses are left out and do not affect the ranking. A nil mayRead allows all.
func Search(tx *db.Tx, kitID, query string, meaning Meaning, most int, mayRead func(path string) bool) ([]Hit, error) {
	if len(query) > maxQueryBytes {
		return nil, problem.TooLarge("A query is at most %d bytes.", maxQueryBytes)
	}
	open, err := openCorpus(tx, kitID, mayRead)
	if err != nil {
		return nil, err
	}
	scores, fullScore, err := open.score(tx, kitID, slices.Compact(slices.Sorted(terms(query))))
	if err != nil {
		return nil, err
	}
	if meaning.Used() {
		// As a share of what all the words would score, a match of "the" or "how" alone counts for little.
		for key := range scores {
			scores[key] /= fullScore
		}
		if err := open.addMeaning(tx, kitID, meaning, scores); err != nil {
			return nil, err
		}
	}
	best := slices.SortedFunc(maps.Keys(scores), func(a, b passageKey) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), a.compare(b))
	})
	hits := make([]Hit, min(len(best), most, MaxHits))
	for i := range hits {
		hits[i], err = db.Get[Hit](tx, `SELECT d.path, p.page, p.line, p.content FROM knowledge_passages p JOIN knowledge_documents d ON d.id = p.document_id
			WHERE p.document_id = $1 AND p.number = $2`, best[i].document, int64(best[i].number))
		if err != nil {
			return nil, err
		}
		hits[i].Score = math.Round(scores[best[i]]*1000) / 1000
	}
	return hits, nil
}

// score ranks by BM25. fullScore is that of a passage of the usual length that has each wanted term once.
func (c corpus) score(tx *db.Tx, kitID string, wanted []string) (scores map[passageKey]float64, fullScore float64, err error) {
	type row struct {
		DocumentID string
		Postings   []byte
	}
	scores = map[passageKey]float64{}
	for _, term := range wanted {
		weights := map[passageKey]float64{}
		err := db.Each(tx, func(r row) error {
			next := func() uint64 {
				number, size := binary.Uvarint(r.Postings)
				r.Postings = r.Postings[max(size, min(1, len(r.Postings))):]
				return number
			}
			for len(r.Postings) > 0 && c.documents[r.DocumentID] {
				number, count, words := next(), float64(next()), float64(next())
				relativeLength := words * c.passages / c.words
				weights[passageKey{r.DocumentID, number}] = count * (saturation + 1) / (count + saturation*(1-lengthWeight+lengthWeight*relativeLength))
			}
			return nil
		}, "SELECT document_id, postings FROM knowledge_terms WHERE kit_id = $1 AND term = $2", kitID, term)
		if err != nil {
			return nil, 0, err
		}
		having := float64(len(weights))
		rarity := math.Log(1 + (c.passages-having+0.5)/(having+0.5))
		fullScore += rarity
		for key, weight := range weights {
			scores[key] += rarity * weight
		}
	}
	return scores, fullScore, nil
}
