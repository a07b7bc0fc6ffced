package db

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// The sizes of a page.
const (
	DefaultPage = 100
	MaxPage     = 1000
)

// A Cursor asks for the Limit items that follow the one whose key is After.
type Cursor struct {
	After string
	Limit int
}

// A Page is a part of a list.
type Page[T any] struct {
	Items []T    `json:"items" nullable:"false"`
	Next  string `json:"next,omitempty" doc:"Pass it as cursor for the next page. The last page has none."`
}

// DecodeCursor reads the Next of a Page.
func DecodeCursor(next string) (after string, err error) {
	key, err := base64.RawURLEncoding.DecodeString(next)
	return string(key), err
}

// Fetch is the LIMIT of a query for the page: the extra row shows that more follow.
func (c Cursor) Fetch() int { return c.Limit + 1 }

// PageOf cuts rows that were fetched from the cursor on.
func PageOf[T any](c Cursor, rows []T, key func(T) string) Page[T] {
	if len(rows) <= c.Limit {
		return Page[T]{Items: append([]T{}, rows...)}
	}
	return Page[T]{Items: rows[:c.Limit], Next: base64.RawURLEncoding.EncodeToString([]byte(key(rows[c.Limit-1])))}
}

// A Match wants a column to have a value, unless that is empty.
type Match struct{ Column, Value string }

// Newest pages a query's rows by falling id. The query ends in a condition on $1, which is owner.
func Newest[T any](t *Tx, c Cursor, id func(T) string, query, owner string, matches ...Match) (Page[T], error) {
	args := []any{owner, cmp.Or(c.After, "~"), c.Fetch()}
	for _, match := range matches {
		if match.Value != "" {
			args = append(args, match.Value)
			query += fmt.Sprintf(" AND %s = $%d", match.Column, len(args))
		}
	}
	rows, err := All[T](t, query+" AND id < $2 ORDER BY id DESC LIMIT $3", args...)
	return PageOf(c, rows, id), err
}

// PageIn sorts a whole list, of a kind that has a limit, and cuts the page out of it.
func PageIn[T any](c Cursor, all []T, key func(T) string) Page[T] {
	all = slices.DeleteFunc(all, func(item T) bool { return key(item) <= c.After })
	slices.SortFunc(all, func(a, b T) int { return strings.Compare(key(a), key(b)) })
	return PageOf(c, all, key)
}
