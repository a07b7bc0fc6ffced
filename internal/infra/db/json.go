package db

import (
	"database/sql/driver"
	"encoding/json"
)

// JSON is a column that holds a T.
type JSON[T any] struct {
	V T `db:"-"`
}

// Scan implements sql.Scanner.
func (j *JSON[T]) Scan(stored any) error {
	data, _ := stored.([]byte)
	if text, isDefault := stored.(string); isDefault { // SQLite keeps a column's default as text
		data = []byte(text)
	}
	return json.Unmarshal(data, &j.V)
}

// Value implements driver.Valuer.
func (j JSON[T]) Value() (driver.Value, error) { return json.Marshal(j.V) }
