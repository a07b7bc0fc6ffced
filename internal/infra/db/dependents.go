package db

import (
	"fmt"
	"slices"
	"strings"
)

// A Dependent is a statement over values that counts only for what another statement has stored.
// The first cell of each of its rows says which row of the other one it belongs to.
type Dependent struct {
	Values    *Values
	Statement string
}

// ChangeWithDependents is [Tx.ChangeOver], and then runs the dependents for the rows that were stored. In a group on
// PostgreSQL all of it is one statement, so no dependent may read or write what another part of it writes.
func (t *Tx) ChangeWithDependents(v *Values, key, statement string, dependents ...Dependent) (changed []string, err error) {
	if t.ofGroup && len(v.rows) > 0 {
		query, args := asOneStatement(v, key, statement, dependents)
		return All[string](t, query, args...)
	}
	if changed, err = t.ChangeOver(v, key, statement); err != nil {
		return nil, err
	}
	for _, d := range dependents {
		kept := *d.Values
		if len(changed) < len(v.rows) {
			kept.rows = slices.DeleteFunc(slices.Clone(kept.rows), func(row []any) bool { return !slices.Contains(changed, row[0].(string)) })
		}
		if err := t.ExecOver(&kept, d.Statement); err != nil {
			return nil, err
		}
	}
	return changed, nil
}

func asOneStatement(v *Values, key, statement string, dependents []Dependent) (query string, args []any) {
	table, args := v.asArrays(nil)
	query = "WITH changed (key) AS (" + strings.Replace(statement, "{values}", table, 1) + " RETURNING " + key + ")"
	for i, d := range dependents {
		if len(d.Values.rows) == 0 {
			continue
		}
		table, args = d.Values.asArrays(args)
		// IS TRUE has the keys looked up in a hash table, which a join may not use in a group.
		table = fmt.Sprintf("(SELECT * FROM %s WHERE (%s IN (SELECT key FROM changed)) IS TRUE) AS v", table, d.Values.columns[0])
		query += fmt.Sprintf(", dependent%d AS (%s)", i, strings.Replace(d.Statement, "{values}", table, 1))
	}
	return query + " SELECT key FROM changed", args
}
