package workflow

import (
	"slices"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

var (
	paramTypes = []string{TypeString, TypeInteger, TypeNumber, TypeBoolean, TypeDate, TypeDateTime, TypeArray, TypeObject, TypeFile}
	paramKeys  = []string{
		"name", "type", "description",
		"format", "pattern", "enum", "minLength", "maxLength", "minimum", "maximum", "minItems", "maxItems", "accept", "maxSize", "content",
	}
	ordered = []string{TypeInteger, TypeNumber, TypeDate, TypeDateTime}
)

func (p *parser) readSignature(list *yamldoc.Field, reserved ...string) Signature {
	var signature Signature
	seen := map[string]bool{}
	for _, item := range list.Items() {
		switch param := p.readParam(item); {
		case param.Name == "":
		case slices.Contains(reserved, param.Name):
			item.Errorf("signature.name", "%s cannot name %s. Reserved names: %s.", list, yamldoc.Quote(param.Name), yamldoc.Join(reserved))
		case seen[param.Name]:
			item.Errorf("signature.name", "%s names %s twice.", list, yamldoc.Quote(param.Name))
		default:
			seen[param.Name], signature = true, append(signature, param)
		}
	}
	return signature
}

func (p *parser) readParam(item *yamldoc.Field) Param {
	if !item.Is(yamldoc.Mapping) {
		name, _ := readVariable(item)
		return Param{Name: name}
	}
	name, _ := readVariable(item.Mapping(paramKeys...).Get("name").Required())
	kind := item.Get("type")
	param := Param{Name: name, Type: kind.OneOf(paramTypes...), Description: item.Get("description").Text()}
	if !unclear(kind) {
		param.Rules = p.readRules(item, param.Type)
	}
	return param
}

func (p *parser) readRules(item *yamldoc.Field, kind string) Rules {
	// rule returns the field of a rule. If the rule is not allowed here, the field has no value.
	rule := func(key string, on ...string) *yamldoc.Field {
		field := item.Get(key).WithCode("signature.rule")
		if !p.inContract(field, 3, "The rule "+key) {
			field.Node = nil
		} else if field.Present() && !slices.Contains(on, kind) {
			field.Invalidf("needs the type %s", strings.Join(on, " or "))
			field.Node = nil
		}
		return field
	}
	pattern := rule("pattern", TypeString)
	r := Rules{
		Format:  rule("format", TypeString).OneOf("email", "url", "phone"),
		Pattern: pattern.Str(),
		Enum:    readDistinct(rule("enum", TypeString), "strings", func(string) bool { return true }, func(text string) string { return text }),
		Accept:  readDistinct(rule("accept", TypeFile), "extensions with one leading dot, such as .pdf", validExtension, strings.ToLower),
		MaxSize: readSize(rule("maxSize", TypeFile)),
		Content: rule("content", TypeString).OneOf("text", "markdown", "html"),
	}
	if r.Format != "" && pattern.Is(yamldoc.String) {
		pattern.Invalidf("cannot stand beside format; keep one of the two")
	} else if err := checkPattern(r.Pattern); err != nil {
		pattern.Invalidf("cannot be %s: %v", yamldoc.Quote(r.Pattern), err)
	}
	r.MinLength, r.MaxLength = readCounts(rule("minLength", TypeString), rule("maxLength", TypeString))
	r.MinItems, r.MaxItems = readCounts(rule("minItems", TypeArray), rule("maxItems", TypeArray))
	r.Minimum, r.Maximum = readBounds(rule("minimum", ordered...), rule("maximum", ordered...), kind)
	return r
}

// readDistinct reads a list of valid strings that is not empty, and whose items
// differ once folded.
func readDistinct(list *yamldoc.Field, want string, valid func(string) bool, fold func(string) string) []string {
	var texts []string
	seen := map[string]bool{}
	for _, item := range list.Items() {
		switch text := item.Node.Text; {
		case !item.Is(yamldoc.String) || !valid(text):
			list.At(item.Position()).Invalidf("must list %s, got %s", want, item.Node.Describe())
		case seen[fold(text)]:
			list.At(item.Position()).Invalidf("lists %s twice", yamldoc.Quote(text))
		default:
			seen[fold(text)], texts = true, append(texts, text)
		}
	}
	if list.Is(yamldoc.List) && len(list.Node.Items) == 0 {
		list.Invalidf("must not be empty")
	}
	return texts
}

func validExtension(text string) bool {
	return len(text) > 1 && text[0] == '.' && !strings.ContainsAny(text[1:], `./\`)
}

var sizeUnits = map[string]int{"KB": 1000, "MB": 1000 * 1000}

func readSize(field *yamldoc.Field) *int {
	if !field.Is(yamldoc.String) {
		return readCount(field)
	}
	text := field.Node.Text
	digits := strings.TrimRight(text, "KMB")
	count, err := strconv.ParseUint(digits, 10, 32)
	unit := sizeUnits[text[len(digits):]]
	if err != nil || unit == 0 {
		field.Expected("a number of bytes, or a whole number followed by KB or MB")
		return nil
	}
	return new(int(count) * unit)
}

func readCount(field *yamldoc.Field) *int {
	if count, ok := field.Int(0); ok {
		return &count
	}
	return nil
}

func readCounts(minimum, maximum *yamldoc.Field) (least, most *int) {
	least, most = readCount(minimum), readCount(maximum)
	if least != nil && most != nil && *least > *most {
		crossed(minimum, maximum)
	}
	return least, most
}

func crossed(minimum, maximum *yamldoc.Field) {
	minimum.Invalidf("is %s, which is above the %s of %s", minimum.Node.Text, maximum.Key, maximum.Node.Text)
}

// moving returns the bound of a type that follows the clock: today or now.
var moving = map[string]string{TypeDate: "today", TypeDateTime: "now"}

func readBounds(minimum, maximum *yamldoc.Field, kind string) (least, most string) {
	least, most = readBound(minimum, kind), readBound(maximum, kind)
	fixed := func(bound string) bool { return bound != "" && bound != moving[kind] }
	if fixed(least) && fixed(most) && compare(kind, least, most) > 0 {
		crossed(minimum, maximum)
	}
	return least, most
}

func readBound(field *yamldoc.Field, kind string) string {
	if !field.Present() {
		return ""
	}
	word, dated := moving[kind]
	switch written := field.Node.Value(); {
	case dated && (written == word || fits(kind, written)), !dated && fits(TypeNumber, written):
		return field.Node.Text
	case dated:
		field.Expected(word + " or " + typeNames[kind])
	default:
		field.Expected("a number")
	}
	return ""
}
