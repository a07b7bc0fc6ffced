// Package variables keeps the names and values that a kit, a link or a sandbox gives to
// commands and tools. A row's values are sealed together, with the row as their label.
package variables

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
)

const (
	// Mask stands for every value that is shown, whatever its length.
	Mask = "********"

	maxCount      = 200
	maxValueBytes = 32 << 10
	maxTotalBytes = 256 << 10
	// shortestSecret keeps values such as "true" and "eu" from blotting out the output.
	shortestSecret = 6
)

// NamePattern is what a shell takes for a name.
const NamePattern = `[A-Za-z_][A-Za-z0-9_]*`

var validName = regexp.MustCompile("^" + NamePattern + "$")

// A Set maps names to values.
type Set map[string]string

// A Change removes the names that it maps to nil.
type Change map[string]*string

// With leaves a value that is given as its Mask, so that what was read can be sent back.
func (s Set) With(change Change) (Set, error) {
	next := Merge(s)
	for name, given := range change {
		_, known := s[name]
		switch {
		case given == nil:
			delete(next, name)
		case len(name) > 128 || !validName.MatchString(name): // it may be a secret in the wrong place
			return nil, problem.Invalid("variable.invalid", "A variable's name has up to 128 letters, digits and underscores, and does not start with a digit.")
		case len(*given) > maxValueBytes:
			return nil, problem.TooLarge("The value of %s is larger than the limit of 32 KiB.", name)
		case strings.ContainsRune(*given, 0):
			return nil, problem.Invalid("variable.invalid", "The value of %s holds a NUL character, which no command could be given.", name)
		case *given == Mask && !known:
			return nil, problem.Invalid("variable.invalid", "The value of %s is only a mask. Give the value itself.", name)
		case *given != Mask:
			next[name] = *given
		}
	}
	size := 0
	for name, text := range next {
		size += len(name) + len(text)
	}
	if len(next) > maxCount || size > maxTotalBytes {
		return nil, problem.TooLarge("There can be at most %d variables, of 256 KiB together.", maxCount)
	}
	return next, nil
}

// Only is With, and removes the names that the change leaves out.
func (s Set) Only(change Change) (Set, error) {
	kept := Merge(s)
	maps.DeleteFunc(kept, func(name, _ string) bool { return change[name] == nil })
	return kept.With(change)
}

// Merge lets each set beat those before it. It never gives nil.
func Merge(sets ...Set) Set {
	merged := Set{}
	for _, s := range sets {
		maps.Copy(merged, s)
	}
	return merged
}

// Masked is all that may be told of a set.
func (s Set) Masked() map[string]string {
	masked := map[string]string{}
	for name := range s {
		masked[name] = Mask
	}
	return masked
}

// Secrets gives the texts to blot out of output: each value, and each line of one that has several.
func (s Set) Secrets() (secrets []string) {
	for _, text := range s {
		for _, part := range append(strings.Split(text, "\n"), text) {
			if part = strings.TrimSpace(part); len(part) >= shortestSecret {
				secrets = append(secrets, part)
			}
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// A Table has rows with an id and sealed variables.
type Table string

// The tables.
const (
	Kits      Table = "kits"
	Links     Table = "kit_links"
	Sandboxes Table = "sandboxes"
)

func (t Table) label(id string) string { return "variables " + string(t) + " " + id }

// Seal gives what the write may store in a row.
func (t Table) Seal(tx *db.Tx, v *vault.Vault, id string, s Set) ([]byte, error) {
	if len(s) == 0 {
		return nil, nil
	}
	return v.Seal(t.label(id), value.JSON(s)), v.Hold(tx)
}

// Open reads what Seal gave.
func (t Table) Open(v *vault.Vault, id string, sealed []byte) (s Set, err error) {
	if len(sealed) == 0 {
		return nil, nil
	}
	plain, err := v.Open(t.label(id), sealed)
	if err == nil {
		err = json.Unmarshal(plain, &s)
	}
	return s, err
}

// Reseal moves all variables from one master key to another.
func Reseal(tx *db.Tx, from, to *vault.Vault) error {
	type row struct {
		ID     string
		Sealed []byte
	}
	for _, t := range []Table{Kits, Links, Sandboxes} {
		rows, err := db.All[row](tx, "SELECT id, variables FROM "+string(t)+" WHERE length(variables) > 0")
		for i := 0; i < len(rows) && err == nil; i++ {
			var plain []byte
			if plain, err = from.Open(t.label(rows[i].ID), rows[i].Sealed); err == nil {
				err = tx.Exec("UPDATE "+string(t)+" SET variables = $2 WHERE id = $1", rows[i].ID, to.Seal(t.label(rows[i].ID), plain))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
