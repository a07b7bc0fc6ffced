package db

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// A dump of a table is lines of JSON: the columns' names, then each row's
// cells. Bytes are {"bytes": base64}.
type cell struct{ value any }

type bytesCell struct {
	Bytes []byte `json:"bytes"`
}

func (c *cell) Scan(stored any) error {
	c.value = stored
	if data, ok := stored.([]byte); ok {
		c.value = bytesCell{bytes.Clone(data)}
	}
	return nil
}

func (c cell) MarshalJSON() ([]byte, error) { return json.Marshal(c.value) }

func (c *cell) UnmarshalJSON(data []byte) (err error) {
	switch data[0] {
	case 'n':
	case '"':
		c.value, err = decoded[string](data)
	case '{':
		var wrapped bytesCell
		wrapped, err = decoded[bytesCell](data)
		c.value = wrapped.Bytes
	default:
		c.value, err = decoded[int64](data)
	}
	return err
}

func decoded[T any](data []byte) (value T, err error) {
	err = json.Unmarshal(data, &value)
	return value, err
}

// BlobInUse is the condition that something refers to a row of blobs.
const BlobInUse = "(organization_id, hash) IN (SELECT organization_id, hash FROM blob_uses)"

// Dump writes every table, and returns the format.
func (t *Tx) Dump(create func(table string) (io.Writer, error)) (version int, err error) {
	if version, err = t.Version(); err != nil {
		return 0, fmt.Errorf("the database holds no archmax data: %w", err)
	}
	if err := checkKnown(version); err != nil {
		return 0, err
	}
	for _, table := range tablesAt(version) {
		w, err := create(table)
		if err == nil {
			err = t.dumpTable(table, json.NewEncoder(w))
		}
		if err != nil {
			return 0, fmt.Errorf("table %s: %w", table, err)
		}
	}
	return version, nil
}

func (t *Tx) dumpTable(table string, out *json.Encoder) error {
	query := "SELECT * FROM " + table
	if table == "blobs" { // the other rows are of deleted content, and only wait for the collector
		query += " WHERE " + BlobInUse
	}
	rows, err := t.run.QueryContext(t.ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err == nil {
		err = out.Encode(columns)
	}
	row := make([]any, len(columns))
	for i := range row {
		row[i] = &cell{}
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(row...); err == nil {
			err = out.Encode(row)
		}
	}
	return errors.Join(err, rows.Err())
}

// ErrNotEmpty refuses to load over a database that archmax has used.
var ErrNotEmpty = errors.New("the database is not empty; restore into a new data folder or a new database")

// Load fills an empty database from a dump in any known format, and migrates it.
func (t *Tx) Load(version int, open func(table string) (io.ReadCloser, error)) error {
	if present, err := t.LockSchema(); err != nil {
		return err
	} else if present > 0 {
		return ErrNotEmpty
	}
	if err := t.migrateTo(version); err != nil {
		return err
	}
	deferKeys, checkKeys := "PRAGMA defer_foreign_keys = 1", "SELECT 1"
	if t.postgres {
		deferKeys, checkKeys = "SET CONSTRAINTS ALL DEFERRED", "SET CONSTRAINTS ALL IMMEDIATE"
	}
	if err := t.Exec(deferKeys); err != nil {
		return err
	}
	for _, table := range tablesAt(version) {
		r, err := open(table)
		if err == nil {
			err = errors.Join(t.loadTable(table, json.NewDecoder(r)), r.Close())
		}
		if err != nil {
			return fmt.Errorf("table %s: %w", table, err)
		}
	}
	if err := t.Exec(checkKeys); err != nil {
		return err
	}
	return t.migrateTo(len(migrations()))
}

func (t *Tx) loadTable(table string, in *json.Decoder) error {
	var columns, marks []string
	if err := in.Decode(&columns); err != nil {
		return err
	}
	list := strings.Join(columns, ",")
	if !regexp.MustCompile(`^[a-z_,]+$`).MatchString(list) {
		return errors.New("its columns are malformed")
	}
	for i := range columns {
		marks = append(marks, fmt.Sprintf("$%d", i+1))
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table, list, strings.Join(marks, ","))
	for {
		var row []cell
		if err := in.Decode(&row); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		values := make([]any, len(row))
		for i, c := range row {
			values[i] = c.value
		}
		if err := t.Exec(insert, values...); err != nil {
			return err
		}
	}
}
