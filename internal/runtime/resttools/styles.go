package resttools

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/openapi"
)

// escape leaves only the characters that mean nothing in any part of a URL.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func asItIs(text string) string { return text }

// textOf writes null as nothing, and as JSON what is nested deeper than a style provides for.
func textOf(v any) string {
	if text, isScalar := value.Text(v); isScalar || v == nil {
		return text
	}
	return string(value.JSON(v))
}

// piecesOf lists a value's items. An object gives its keys and values in turn, or with explode key=value.
func piecesOf(v any, explode bool, encode func(string) string) (pieces []string) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			pieces = append(pieces, encode(textOf(item)))
		}
		return pieces
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if explode {
				pieces = append(pieces, encode(key)+"="+encode(textOf(v[key])))
			} else {
				pieces = append(pieces, encode(key), encode(textOf(v[key])))
			}
		}
		return pieces
	}
	return []string{encode(textOf(v))}
}

// inPath writes a value for a path, in the style simple, label or matrix.
func inPath(name string, v any, style openapi.Style) string {
	pieces := piecesOf(v, style.Explode, escape)
	_, isObject := v.(map[string]any)
	prefix, separator := "", ","
	switch {
	case style.Kind == "label":
		prefix = "."
	case style.Kind == "matrix" && style.Explode && isObject:
		prefix = ";"
	case style.Kind == "matrix":
		prefix = ";" + escape(name) + "="
	}
	if style.Explode && prefix != "" {
		separator = prefix
	}
	return prefix + strings.Join(pieces, separator)
}

// A pair is one entry of a query or a form. Its value is encoded already, since a style's separators must not be.
type pair struct{ name, value string }

func joinPairs(pairs []pair) string {
	texts := make([]string, len(pairs))
	for i, p := range pairs {
		texts[i] = escape(p.name) + "=" + p.value
	}
	return strings.Join(texts, "&")
}

// pairsOf writes a value for a query or a form. taken reports the names that an exploded object may not bring.
func pairsOf(name string, v any, style openapi.Style, taken func(string) bool) (pairs []pair, err error) {
	fields, isObject := v.(map[string]any)
	switch {
	case style.Kind == "deepObject":
		return nested(name, v, escape)
	case !style.Explode:
		separator := map[string]string{"form": ",", "spaceDelimited": "%20", "pipeDelimited": "%7C"}[style.Kind]
		return []pair{{name, strings.Join(piecesOf(v, false, escape), separator)}}, nil
	case !isObject:
		for _, piece := range piecesOf(v, true, escape) {
			pairs = append(pairs, pair{name, piece})
		}
		return pairs, nil
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if stem, _, _ := strings.Cut(key, "["); taken(key) || taken(stem) {
			return nil, fmt.Errorf("%s may not have the key %s, which would set another parameter", name, yamldoc.Quote(key))
		}
		pairs = append(pairs, pair{key, escape(textOf(fields[key]))})
	}
	return pairs, nil
}

// nested writes items[0][price]=5, as Stripe, Rails and PHP read it.
func nested(name string, v any, encode func(string) string) (pairs []pair, _ error) {
	add := func(key string, item any) error {
		if err := checkKey(key); err != nil {
			return err
		}
		more, err := nested(name+"["+key+"]", item, encode)
		pairs = append(pairs, more...)
		return err
	}
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			if err := add(strconv.Itoa(i), item); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if err := add(key, v[key]); err != nil {
				return nil, err
			}
		}
	default:
		pairs = []pair{{name, encode(textOf(v))}}
	}
	return pairs, nil
}

// checkKey refuses a key that the server would read as the path to another field.
func checkKey(key string) error {
	if key == "" || strings.ContainsAny(key, "[]") {
		return fmt.Errorf("the key %s may not be empty or have square brackets; write nested fields as objects", yamldoc.Quote(key))
	}
	return nil
}
