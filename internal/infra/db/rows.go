package db

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/georgysavva/scany/v2/dbscan"
)

// mapper caches the fields of each struct type. NewAPI fails only if the scannable type is not an interface.
var mapper, _ = dbscan.NewAPI(dbscan.WithScannableTypes((*sql.Scanner)(nil)), dbscan.WithColumnSeparator("_"))

// Each calls visit with each row of a query. visit must not use the Tx.
//
// A struct takes the columns by name: created_at goes into CreatedAt, base_tree may go into Base.Tree,
// and a tag such as `db:"commit_id"` gives a field another name. A column without a field is an error,
// and a field without a column stays zero. Any other T, or an sql.Scanner, takes a single column.
func Each[T any](t *Tx, visit func(T) error, query string, args ...any) error {
	if err := t.storeGathered(); err != nil {
		return err
	}
	rows, err := t.run.QueryContext(t.ctx, query, portable(args)...)
	if err != nil {
		return explain(err)
	}
	defer rows.Close()
	scanner := mapper.NewRowScanner(rows)
	for rows.Next() {
		var row T
		if err := scanner.Scan(&row); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return explain(rows.Err())
}

// All returns a query's rows. The slice is never nil.
func All[T any](t *Tx, query string, args ...any) ([]T, error) {
	all := []T{}
	err := Each(t, func(row T) error {
		all = append(all, row)
		return nil
	}, query, args...)
	return all, err
}

// Maybe returns a query's only row, and whether there is one.
func Maybe[T any](t *Tx, query string, args ...any) (row T, found bool, err error) {
	err = Each(t, func(only T) error {
		row, found = only, true
		return nil
	}, query, args...)
	return row, found, err
}

// Find returns a query's only row. If there is none, it fails with missing.
func Find[T any](t *Tx, missing error, query string, args ...any) (T, error) {
	row, found, err := Maybe[T](t, query, args...)
	if err == nil && !found {
		err = missing
	}
	return row, err
}

// Get returns the only row of a query that must have one.
func Get[T any](t *Tx, query string, args ...any) (T, error) {
	row, err := Find[T](t, sql.ErrNoRows, query, args...)
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("%w: %s", err, query)
	}
	return row, err
}
