package db

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Values are rows that a statement reads as the table v, where it says FROM {values}. PostgreSQL gets them all in one
// statement. SQLite, where a statement costs no round trip, gets one for each row, with the cells as its arguments.
type Values struct {
	columns []string
	rows    [][]any
}

var (
	cellName = regexp.MustCompile(`\bv\.\w+`)
	// wholeInsert is the source of an INSERT that takes all of the values.
	wholeInsert = regexp.MustCompile(`SELECT \* FROM \{values\}( WHERE true|$)`)
)

// NewValues takes the columns' names.
func NewValues(columns ...string) *Values { return &Values{columns: columns} }

// Add adds a row. A cell is a string, a []byte, an integer, a bool or a [Time]. The zero Time becomes 0.
func (v *Values) Add(cells ...any) {
	for i, cell := range portable(cells) {
		switch cell := cell.(type) {
		case int:
			cells[i] = int64(cell)
		case Time:
			if cells[i] = cell.UnixMicro(); cell.IsZero() {
				cells[i] = int64(0)
			}
		}
	}
	v.rows = append(v.rows, cells)
}

// ExecOver runs a statement over the values, unless there are none.
func (t *Tx) ExecOver(v *Values, statement string) error {
	return v.each(t, statement, t.Exec)
}

// ChangeOver runs a statement over the values, and returns the first cell of each row of them that it stored.
// key is the column that the table keeps that cell in.
func (t *Tx) ChangeOver(v *Values, key, statement string) (changed []string, err error) {
	if t.postgres {
		return AllOver[string](t, v, statement+" RETURNING "+key)
	}
	// RETURNING would have SQLite make a temporary table for each row.
	err = v.each(t, statement, func(statement string, cells ...any) error {
		touched, err := t.Affect(statement, cells...)
		if touched {
			changed = append(changed, cells[0].(string))
		}
		return err
	})
	return changed, err
}

// AllOver returns the rows of a query over the values.
func AllOver[T any](t *Tx, v *Values, query string) (all []T, err error) {
	err = v.each(t, query, func(query string, args ...any) error {
		return Each(t, func(row T) error {
			all = append(all, row)
			return nil
		}, query, args...)
	})
	return all, err
}

func (v *Values) each(t *Tx, statement string, run func(string, ...any) error) (err error) {
	if len(v.rows) == 0 {
		return nil
	}
	// For one row outside a group, PostgreSQL might join an array by scanning the table.
	if t.postgres && (t.ofGroup || len(v.rows) > 1) {
		table, arrays := v.asArrays(nil)
		return run(strings.Replace(statement, "{values}", table, 1), arrays...)
	}
	statement = v.forOneRow(statement, t.postgres)
	for i := 0; i < len(v.rows) && err == nil; i++ {
		err = run(statement, v.rows[i]...)
	}
	return err
}

// asArrays adds an argument for each column, and returns the table that they make.
func (v *Values) asArrays(args []any) (table string, _ []any) {
	parts := make([]string, len(v.columns))
	for i := range v.columns {
		cells, kind := v.array(i)
		args = append(args, cells)
		parts[i] = fmt.Sprintf("$%d::%s[]", len(args), kind)
	}
	return "unnest(" + strings.Join(parts, ", ") + ") AS v (" + strings.Join(v.columns, ", ") + ")", args
}

// oneRowStatements keeps the results of forOneRow, which are as few as the statements in the code.
var oneRowStatements sync.Map

// forOneRow rewrites a statement to take one row's cells as its arguments.
func (v *Values) forOneRow(statement string, postgres bool) string {
	type form struct {
		statement string
		postgres  bool
	}
	key := form{statement, postgres}
	if known, found := oneRowStatements.Load(key); found {
		return known.(string)
	}
	parts := make([]string, len(v.columns))
	for i := range v.columns {
		if parts[i] = fmt.Sprint("$", i+1); postgres {
			_, kind := v.array(i)
			parts[i] += "::" + kind
		}
	}
	// Wherever a subquery is left, SQLite builds a table for it, or copies each page that the statement changes.
	row := strings.Join(parts, ", ")
	statement = wholeInsert.ReplaceAllLiteralString(statement, "VALUES ("+row+")")
	statement = strings.NewReplacer("IN (SELECT * FROM {values})", "= ("+row+")", "* FROM {values}", row, "FROM {values}", "").Replace(statement)
	statement = cellName.ReplaceAllStringFunc(statement, func(name string) string { return parts[slices.Index(v.columns, name[len("v."):])] })
	oneRowStatements.Store(key, statement)
	return statement
}

// array gives a column's cells, and PostgreSQL's name for their type.
func (v *Values) array(column int) (cells any, kind string) {
	switch v.rows[0][column].(type) {
	case string:
		return cellsOf[string](v.rows, column), "text"
	case []byte:
		return cellsOf[[]byte](v.rows, column), "bytea"
	}
	return cellsOf[int64](v.rows, column), "bigint"
}

func cellsOf[T any](rows [][]any, column int) []T {
	cells := make([]T, len(rows))
	for i, row := range rows {
		cells[i] = row[column].(T)
	}
	return cells
}

// Among gives the condition that a column has one of some texts, and the argument to pass as $1.
func (t *Tx) Among(column string, texts []string) (condition string, arg any) {
	if t.postgres {
		return column + " = ANY($1)", texts
	}
	list, _ := json.Marshal(texts) // texts always encode
	return column + " IN (SELECT value FROM json_each($1))", string(list)
}
