package glob

import (
	"errors"
	"fmt"
	"strings"
)

var errTooMany = fmt.Errorf("its { } groups make more than %d combinations; use several patterns or a wildcard", MaxAlternatives)

// expand checks the syntax and multiplies the { } groups out. Doing that here
// rather than in doublestar is what lets their number be limited.
func expand(pattern string) ([]string, error) {
	s := scanner{rest: pattern}
	alternatives, err := s.sequence(false)
	if err == nil && s.rest != "" {
		return nil, errors.New(`a } has no matching {; write \} for the character`)
	}
	return alternatives, err
}

// Alternatives returns the patterns without { } groups that together match what
// the pattern does. A malformed pattern has none.
func Alternatives(pattern string) []string {
	alternatives, _ := expand(pattern)
	return alternatives
}

// Set returns the [ ] set with which a pattern starts.
func Set(pattern string) string { return pattern[:min(endOfSet(pattern, 1)+1, len(pattern))] }

type scanner struct{ rest string }

// sequence reads up to a } or, inside a group, a comma.
func (s *scanner) sequence(inGroup bool) ([]string, error) {
	literal, err := s.literal(inGroup)
	if err != nil {
		return nil, err
	}
	heads := []string{literal}
	for strings.HasPrefix(s.rest, "{") {
		choices, err := s.group()
		if err != nil {
			return nil, err
		}
		if len(heads)*len(choices) > MaxAlternatives {
			return nil, errTooMany
		}
		if literal, err = s.literal(inGroup); err != nil {
			return nil, err
		}
		joined := make([]string, 0, len(heads)*len(choices))
		for _, head := range heads {
			for _, choice := range choices {
				joined = append(joined, head+choice+literal)
			}
		}
		heads = joined
	}
	return heads, nil
}

func (s *scanner) group() ([]string, error) {
	var choices []string
	for s.rest[0] != '}' {
		s.rest = s.rest[1:]
		more, err := s.sequence(true)
		if err != nil {
			return nil, err
		}
		if choices = append(choices, more...); len(choices) > MaxAlternatives {
			return nil, errTooMany
		}
		if s.rest == "" {
			return nil, errors.New(`a { has no matching }; write \{ for the character`)
		}
	}
	s.rest = s.rest[1:]
	return choices, nil
}

// literal reads up to the next character that belongs to a group.
func (s *scanner) literal(inGroup bool) (string, error) {
	text, i := s.rest, 0
	for ; i < len(text) && text[i] != '{' && text[i] != '}' && (text[i] != ',' || !inGroup); i++ {
		switch text[i] {
		case '\\':
			if i++; i == len(text) {
				return "", errors.New(`it ends in a \; write \\ for the character`)
			}
		case '[':
			if i = endOfSet(text, i+1); i >= len(text) {
				return "", errors.New(`a [ has no matching ]; write \[ for the character`)
			}
		}
	}
	s.rest = text[i:]
	return text[:i], nil
}

// endOfSet finds the ] of a set whose members start at i. The first member may be a ].
func endOfSet(text string, i int) int {
	if i < len(text) && (text[i] == '^' || text[i] == '!') {
		i++
	}
	for first := i; i < len(text) && (text[i] != ']' || i == first); i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}
