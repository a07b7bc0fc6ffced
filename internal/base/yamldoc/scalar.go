package yamldoc

import (
	"cmp"
	"math/big"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

const quotedOrBlock = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle | yaml.LiteralStyle | yaml.FoldedStyle

var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:0o[0-7]+|0x[0-9a-fA-F]+|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)$`)
})

// scalar applies the core schema. The parser's own types are not used, since it
// also reads dates, 1_000 and 0777 as YAML 1.1 does.
func scalar(source *yaml.Node) (Kind, string, error) {
	text, tagged := source.Value, source.Style&yaml.TaggedStyle != 0
	if source.Tag == "!" || tagged && source.Tag == "!!str" || !tagged && source.Style&quotedOrBlock != 0 {
		return String, text, nil
	}
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null, "", nil
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool, strings.ToLower(text), nil
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF", ".nan", ".NaN", ".NAN":
		return Null, "", errorAt(source, "%s is not a finite number; put it in quotes if it is text", text)
	}
	if !strings.ContainsAny(text[:1], "+-.0123456789") || !numberPattern().MatchString(text) {
		return String, text, nil
	}
	if len(text) > MaxTokenBytes {
		return Null, "", errorAt(source, "a number is longer than the limit of %d characters; put it in quotes if it is text", MaxTokenBytes)
	}
	return Number, jsonNumber(text), nil
}

// jsonNumber respells a number in JSON's narrower grammar without rounding it.
func jsonNumber(text string) string {
	if strings.HasPrefix(text, "0o") || strings.HasPrefix(text, "0x") {
		number, _ := new(big.Int).SetString(text, 0)
		return number.String()
	}
	digits, exponent := strings.TrimLeft(text, "+-"), ""
	if i := strings.IndexAny(digits, "eE"); i >= 0 {
		digits, exponent = digits[:i], digits[i:]
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	number := cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if fraction != "" {
		number += "." + fraction
	}
	if text[0] == '-' {
		number = "-" + number
	}
	return number + exponent
}

var tagKinds = map[string]Kind{
	"!!null": Null, "!!bool": Bool, "!!int": Number, "!!float": Number, "!!str": String, "!!seq": List, "!!map": Mapping,
}

func checkTag(source *yaml.Node, node *Node) error {
	if source.Style&yaml.TaggedStyle == 0 {
		return nil
	}
	switch kind, core := tagKinds[source.Tag]; {
	case !core:
		return errorAt(source, "the tag %s is not supported; put text that starts with ! in quotes", Quote(source.Tag))
	case kind != node.Kind:
		return errorAt(source, "the tag %s does not fit %s", source.Tag, node.Describe())
	}
	return nil
}
