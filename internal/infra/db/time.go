package db

import (
	"database/sql"
	"database/sql/driver"
	"time"
)

// A Time is stored as microseconds since 1970, and as NULL if it is zero.
type Time struct{ time.Time }

// At rounds to what is stored.
func At(t time.Time) Time { return Time{t.UTC().Truncate(time.Microsecond)} }

// Plus gives a later time.
func (t Time) Plus(d time.Duration) Time { return At(t.Add(d)) }

// Value implements driver.Valuer.
func (t Time) Value() (driver.Value, error) {
	if t.IsZero() {
		return nil, nil
	}
	return t.UnixMicro(), nil
}

// Scan implements sql.Scanner.
func (t *Time) Scan(stored any) error {
	var micros sql.NullInt64
	err := micros.Scan(stored)
	if *t = (Time{}); micros.Valid {
		*t = At(time.UnixMicro(micros.Int64))
	}
	return err
}
