package knowledge

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/archmax/archmax/internal/platform/db"
	"github.com/archmax/archmax/internal/platform/problem"
)

const (
	// DefaultHits is what an agent gets unless it asks for more.
	DefaultHits = 5
	// MaxHits bounds an answer.
	MaxHits = 50

	maxQueryBytes = 1000
	// BM25's usual constants: how soon repeating a term stops counting, and how much length counts against a passage.
	saturation, lengthWeight = 1.2, 0.75
)

// A Hit is a passage that matches.
type Hit struct {
	Path  string  `json:"path"`
	Page  int     `json:"page,omitempty" doc:"Of a PDF."`
	Line  int     `json:"line,omitempty" doc:"Where it starts in a text or Markdown file."`
	Text  string  `json:"text"`
	Score float64 `json:"score"`
}

// Place is the path, with the page or the line.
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

// Search gives the best passages that have any word of the query. The query has no syntax.
func Search(tx *db.Tx, kitID, query string, most int) ([]Hit, error) {
	if len(query) > maxQueryBytes {
		return nil, problem.TooLarge("A query is at most %d bytes.", maxQueryBytes)
	}
	scores, err := score(tx, kitID, slices.Compact(slices.Sorted(terms(query))))
	best := slices.SortedFunc(maps.Keys(scores), func(a, b passageKey) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a.document, b.document), cmp.Compare(a.number, b.number))
	})
	hits := make([]Hit, min(len(best), most, MaxHits))
	for i := 0; i < len(hits) && err == nil; i++ {
		hits[i], err = db.Get[Hit](tx, `SELECT d.path, p.page, p.line, p.content FROM knowledge_passages p JOIN knowledge_documents d ON d.id = p.document_id
			WHERE p.document_id = $1 AND p.number = $2`, best[i].document, int64(best[i].number))
		hits[i].Score = math.Round(scores[best[i]]*1000) / 1000
	}
	return hits, err
}

func score(tx *db.Tx, kitID string, wanted []string) (map[passageKey]float64, error) {
	type row struct {
		Document string
		Postings []byte
	}
	all, err := db.Get[struct{ Passages, Words float64 }](tx, "SELECT COALESCE(SUM(passages), 0), COALESCE(SUM(words), 0) FROM knowledge_documents WHERE kit_id = $1", kitID)
	scores := map[passageKey]float64{}
	for i := 0; i < len(wanted) && err == nil; i++ {
		weights := map[passageKey]float64{}
		err = db.Each(tx, func(r row) error {
			next := func() uint64 {
				number, size := binary.Uvarint(r.Postings)
				r.Postings = r.Postings[max(size, min(1, len(r.Postings))):]
				return number
			}
			for len(r.Postings) > 0 {
				number, count, words := next(), float64(next()), float64(next())
				relativeLength := words * all.Passages / all.Words
				weights[passageKey{r.Document, number}] = count * (saturation + 1) / (count + saturation*(1-lengthWeight+lengthWeight*relativeLength))
			}
			return nil
		}, "SELECT document_id, postings FROM knowledge_terms WHERE kit_id = $1 AND term = $2", kitID, wanted[i])
		having := float64(len(weights))
		rarity := math.Log(1 + (all.Passages-having+0.5)/(having+0.5))
		for key, weight := range weights {
			scores[key] += rarity * weight
		}
	}
	return scores, err
}
