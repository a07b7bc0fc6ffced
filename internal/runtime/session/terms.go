package session

import (
	"strconv"

	"github.com/archmax/archmax/internal/base/value"
)

// FrozenText formats a frozen value for a person. Text is quoted, so that no
// invisible character or line break can disguise it.
func (d *Decision) FrozenText(reference string) string {
	switch v := d.Frozen[reference].(type) {
	case nil:
		return "(not set)"
	case string:
		return strconv.Quote(v)
	default:
		return string(value.JSON(v))
	}
}

// AllowedBy describes each acting tool that a choice leads to, such as "refund where amount matches '40'".
func (d *Decision) AllowedBy(to string) (phrases []string) {
	for _, allowed := range d.Allows {
		if allowed.To != to {
			continue
		}
		phrase := allowed.Tool + " with any arguments"
		if allowed.Where != "" {
			phrase = allowed.Tool + " where " + allowed.Where
		}
		if allowed.Later {
			phrase += ", after another decision"
		}
		phrases = append(phrases, phrase)
	}
	return phrases
}
