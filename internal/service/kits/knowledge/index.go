// Package knowledge makes a kit's documents searchable. [Read] builds a document's index, and [Search] queries the
// indexes. They are stored as plain rows and ranked here with BM25, so that SQLite and PostgreSQL give the same answers
// and a backup can move between them. If the kit names an embedding [Model], an [Embedder] gives passages and queries
// vectors, and the search adds how close they are.
package knowledge

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/document"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
)

const (
	// MaxFileBytes is the size limit of a document.
	MaxFileBytes = document.MaxBytes
	maxTextBytes = 8 << 20
	// A passage ends with a paragraph once it has shortPassage bytes, and never passes longPassage.
	shortPassage, longPassage = 600, 1500
	maxDocuments              = 10_000
	maxTerms                  = 200_000
	rowsAtOnce                = 100
)

type passage struct {
	page, line int
	text       string
}

// An Index is the search index of one document.
type Index struct {
	// Note says why some or all of the document cannot be searched.
	Note     string
	passages []passage
	postings map[string][]byte
	words    int
}

// Read indexes a document. It never fails, because a document that cannot be searched can still be stored.
func Read(ctx context.Context, path string, content []byte) Index {
	x := Index{postings: map[string][]byte{}}
	read, err := document.Read(ctx, path, content)
	if err != nil {
		x.Note = fmt.Sprintf("It cannot be searched: %v.", err)
		return x
	}
	size := 0
	for _, s := range read.Sections {
		for p := range (section{s, document.FormatOf(path) == document.Plain}).passages {
			size += len(p.text)
			if size > maxTextBytes || len(x.postings) > maxTerms {
				x.Note = "Only its start can be searched: the limits are 8 MiB of text and 200,000 different words."
				return x
			}
			x.add(p, path)
		}
	}
	switch gap := slices.IndexFunc(read.Sections, func(s document.Section) bool { return s.Remark != "" }); {
	case len(x.passages) == 0:
		x.Note = "It cannot be searched: it has no text. A scan needs text recognition first."
	case read.Note != "":
		x.Note = fmt.Sprintf("Not all of it can be searched: %s.", read.Note)
	case gap >= 0:
		x.Note = fmt.Sprintf("Not all of it can be searched. %s: %s.", read.Sections[gap].Title, read.Sections[gap].Remark)
	}
	return x
}

type section struct {
	document.Section
	// lined means that the text has the file's own lines.
	lined bool
}

func (s section) passages(yield func(passage) bool) {
	whole := s.Text
	if s.Page == 0 && s.Title != "" && whole != "" {
		whole = s.Title + "\n" + whole // A hit has no other place for the name of a sheet or an attachment.
	}
	for rest, line := whole, 1; rest != ""; {
		text := rest[:passageEnd(rest)]
		p := passage{page: s.Page, text: strings.TrimSpace(text)}
		if s.lined {
			p.line = line + strings.Count(text[:strings.Index(text, p.text)], "\n")
		}
		if p.text != "" && !yield(p) {
			return
		}
		rest, line = rest[len(text):], line+strings.Count(text, "\n")
	}
}

// passageEnd returns where the first passage ends. It prefers to cut before a heading, then after a paragraph, a line or
// a word.
func passageEnd(text string) int {
	window := text[:min(len(text), longPassage)]
	const shortestSection = 80
	if from := min(len(window), shortestSection); strings.Contains(window[from:], "\n\n#") {
		return from + strings.Index(window[from:], "\n\n#") + 1
	}
	if len(text) <= longPassage {
		return len(text)
	}
	for _, gap := range []string{"\n\n", ".\n", "\n", ". ", " "} {
		if at := strings.Index(window[shortPassage:], gap); at >= 0 {
			return shortPassage + at + len(gap)
		}
	}
	end := longPassage
	for end > shortPassage && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

// add indexes a passage. The first passage also gets the words of the path, so that a document can be found by its name.
func (x *Index) add(p passage, path string) {
	text, counts, words := p.text, map[string]int{}, 0
	if len(x.passages) == 0 {
		text += " " + path
	}
	for term := range terms(text) {
		counts[term]++
		words++
	}
	for term, count := range counts {
		for _, number := range []int{len(x.passages), count, words} {
			x.postings[term] = binary.AppendUvarint(x.postings[term], uint64(number))
		}
	}
	x.passages, x.words = append(x.passages, p), x.words+words
}

// Save replaces a file's index. Call it in the transaction that stores the file. Deleting the file deletes its index.
func (x Index) Save(tx *db.Tx, kitID, path string) error {
	id := db.NewID()
	if err := queueEmbedding(tx, kitID); err != nil {
		return err
	}
	vectors, fingerprint, err := x.reusableVectors(tx, kitID, path)
	if err != nil {
		return err
	}
	if err := tx.Exec("DELETE FROM knowledge_documents WHERE kit_id = $1 AND path = $2", kitID, path); err != nil {
		return err
	}
	err = tx.Exec("INSERT INTO knowledge_documents (id, kit_id, path, passages, words, note, version) VALUES ($1, $2, $3, $4, $5, $6, $7)",
		id, kitID, path, len(x.passages), x.words, x.Note, indexVersion)
	if err != nil {
		return err
	}
	var passages, postings [][]any
	for number, p := range x.passages {
		passages = append(passages, []any{id, number, p.page, p.line, p.text})
	}
	for _, term := range slices.Sorted(maps.Keys(x.postings)) {
		postings = append(postings, []any{kitID, term, id, x.postings[term]})
	}
	if err := insert(tx, "knowledge_passages (document_id, number, page, line, content)", passages); err != nil {
		return err
	}
	if len(vectors) > 0 {
		if err := (stretch{document: id, vectors: vectors}).save(tx, fingerprint); err != nil {
			return err
		}
	}
	return insert(tx, "knowledge_terms (kit_id, term, document_id, postings)", postings)
}

func insert(tx *db.Tx, into string, rows [][]any) error {
	for batch := range slices.Chunk(rows, rowsAtOnce) {
		var args []any
		tuples := make([]string, len(batch))
		for i, row := range batch {
			marks := make([]string, len(row))
			for j := range row {
				marks[j] = fmt.Sprint("$", len(args)+j+1)
			}
			tuples[i], args = "("+strings.Join(marks, ",")+")", append(args, row...)
		}
		if err := tx.Exec("INSERT INTO "+into+" VALUES "+strings.Join(tuples, ","), args...); err != nil {
			return err
		}
	}
	return nil
}

// Notes returns the note of each document whose path is between first and last.
func Notes(tx *db.Tx, kitID, first, last string) (map[string]string, error) {
	notes := map[string]string{}
	return notes, db.Each(tx, func(d struct{ Path, Note string }) error {
		notes[d.Path] = d.Note
		return nil
	}, "SELECT path, note FROM knowledge_documents WHERE kit_id = $1 AND path BETWEEN $2 AND $3", kitID, first, last)
}

// CheckRoom fails if the kit cannot take another document.
func CheckRoom(tx *db.Tx, kitID string) error {
	count, err := db.Get[int](tx, "SELECT COUNT(*) FROM knowledge_documents WHERE kit_id = $1", kitID)
	if count >= maxDocuments {
		return problem.TooLarge("A kit has at most %d documents.", maxDocuments)
	}
	return err
}
