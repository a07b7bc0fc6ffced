package knowledge

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
)

// embeddedCount is SQL for how many of a document's passages have a vector from the model whose fingerprint is $2.
// Passages are embedded in order, so these are its first ones.
const embeddedCount = "CASE WHEN embedded_by = $2 THEN embedded ELSE 0 END"

// pack keeps a vector's direction in one signed byte for each number. That is all that a ranking by angle needs.
func pack(vector []float32) []byte {
	var largest float64
	for _, x := range vector {
		largest = max(largest, math.Abs(float64(x)))
	}
	packed := make([]byte, len(vector))
	for i, x := range vector {
		if largest > 0 {
			packed[i] = byte(int8(math.Round(float64(x) / largest * math.MaxInt8)))
		}
	}
	return packed
}

// similarity is the cosine of the angle between two packed vectors, times the length of query.
func similarity(query, stored []byte) float64 {
	var product, square int
	for i, b := range stored {
		x := int(int8(b))
		product, square = product+x*int(int8(query[i])), square+x*x
	}
	return float64(product) / math.Sqrt(float64(max(square, 1)))
}

// meaningWeight is the score of the passage that is closest in meaning. One with all of the query's words scores about
// 1, so that a search for an order number finds that order first.
const meaningWeight = 0.7

// addMeaning adds to the passages' scores how close each is to the query's vector, from 0 for the furthest passage to
// meaningWeight for the closest. The scale is relative because each model has its own range of similarities.
func (c corpus) addMeaning(tx *db.Tx, kitID string, query Meaning, scores map[passageKey]float64) error {
	type row struct {
		DocumentID string
		Number     int64
		Vector     []byte
	}
	type closeness struct {
		passageKey
		value float64
	}
	var all []closeness
	err := db.Each(tx, func(r row) error {
		if c.documents[r.DocumentID] && len(r.Vector) == len(query.vector) {
			all = append(all, closeness{passageKey{r.DocumentID, uint64(r.Number)}, similarity(query.vector, r.Vector)})
		}
		return nil
	}, "SELECT v.document_id, v.number, v.vector"+vectorsOfModel, kitID, query.fingerprint)
	if err != nil || len(all) == 0 {
		return err
	}
	slices.SortFunc(all, func(a, b closeness) int { return cmp.Or(cmp.Compare(b.value, a.value), a.compare(b.passageKey)) })
	closest, furthest := all[0].value, all[len(all)-1].value
	for rank, p := range all {
		share := 1.0
		if closest > furthest {
			share = (p.value - furthest) / (closest - furthest)
		}
		if _, hasWords := scores[p.passageKey]; hasWords || rank < MaxHits && share > 0 {
			scores[p.passageKey] += meaningWeight * share
		}
	}
	return nil
}

const vectorsOfModel = " FROM knowledge_documents d JOIN knowledge_vectors v ON v.document_id = d.id WHERE d.kit_id = $1 AND d.embedded_by = $2"

// A stretch is the packed vectors of some passages that follow one another in a document.
type stretch struct {
	document string
	first    int
	vectors  [][]byte
}

var errNotNext = errors.New("the document is gone, or its next passage is another")

// save stores the vectors, unless the document has been replaced or they are stored already.
func (s stretch) save(tx *db.Tx, fingerprint string) error {
	err := tx.Change(errNotNext, "UPDATE knowledge_documents SET embedded_by = $2, embedded = $4 WHERE id = $1 AND "+embeddedCount+" = $3",
		s.document, fingerprint, s.first, s.first+len(s.vectors))
	if errors.Is(err, errNotNext) {
		return nil
	} else if err != nil {
		return err
	}
	if err := tx.Exec("DELETE FROM knowledge_vectors WHERE document_id = $1 AND number >= $2", s.document, s.first); err != nil {
		return err
	}
	var rows [][]any
	for i, vector := range s.vectors {
		if len(vector) > 0 {
			rows = append(rows, []any{s.document, s.first + i, vector})
		}
	}
	return insert(tx, "knowledge_vectors (document_id, number, vector)", rows)
}

// reusableVectors returns the stored vectors of the passages with which a new index starts as the old one did. So a
// document that is uploaded again, or has only grown, is not paid for twice.
func (x Index) reusableVectors(tx *db.Tx, kitID, path string) (vectors [][]byte, fingerprint string, err error) {
	type row struct {
		Number              int
		Content, EmbeddedBy string
		Vector              []byte
	}
	err = db.Each(tx, func(r row) error {
		if r.Number == len(vectors) && r.Number < len(x.passages) && r.Content == x.passages[r.Number].text {
			vectors, fingerprint = append(vectors, r.Vector), r.EmbeddedBy
		}
		return nil
	}, `SELECT p.number, p.content, d.embedded_by, v.vector FROM knowledge_documents d JOIN knowledge_vectors v ON v.document_id = d.id
		JOIN knowledge_passages p ON p.document_id = d.id AND p.number = v.number WHERE d.kit_id = $1 AND d.path = $2 ORDER BY p.number`, kitID, path)
	return vectors, fingerprint, err
}
