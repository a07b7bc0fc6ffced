package value

import (
	"encoding/json"
	"unicode/utf8"
)

// Size is len(JSON(v)). It does not build the text.
func Size(v any) int {
	switch v := v.(type) {
	case nil:
		return len("null")
	case bool:
		if v {
			return len("true")
		}
		return len("false")
	case json.Number:
		return max(len(v), len("0"))
	case string:
		return stringSize(v)
	case []any:
		if len(v) > 0 {
			size := len("[")
			for _, item := range v {
				size += Size(item) + len(",")
			}
			return size
		}
	case map[string]any:
		if len(v) > 0 {
			size := len("{")
			for key, item := range v {
				size += stringSize(key) + len(":") + Size(item) + len(",")
			}
			return size
		}
	}
	return len(JSON(v))
}

func stringSize(text string) int {
	size := len(`""`)
	for text != "" {
		plain, escape, rest := cutAtEscape(text)
		size, text = size+len(plain)+len(escape), rest
	}
	return size
}

// AppendString appends JSON(text), for an encoder that runs too often to use reflection.
func AppendString(encoded []byte, text string) []byte {
	encoded = append(encoded, '"')
	for text != "" {
		plain, escape, rest := cutAtEscape(text)
		encoded, text = append(append(encoded, plain...), escape...), rest
	}
	return append(encoded, '"')
}

// asciiEscapes has what encoding/json writes in place of a character, if anything.
var asciiEscapes = func() (escapes [utf8.RuneSelf]string) {
	const hex = "0123456789abcdef"
	for c := range ' ' {
		escapes[c] = `\u00` + hex[c>>4:][:1] + hex[c&15:][:1]
	}
	escapes['"'], escapes['\\'] = `\"`, `\\`
	escapes['\b'], escapes['\f'], escapes['\n'], escapes['\r'], escapes['\t'] = `\b`, `\f`, `\n`, `\r`, `\t`
	return escapes
}()

// notPlain is 1 for each byte that is escaped or is not ASCII. Numbers let four bytes be tested with one branch.
var notPlain = func() (flags [256]byte) {
	for c := range flags {
		if c >= utf8.RuneSelf || asciiEscapes[c] != "" {
			flags[c] = 1
		}
	}
	return flags
}()

// cutAtEscape splits text at the first character that JSON escapes.
func cutAtEscape(text string) (plain, escape, rest string) {
	for i := 0; i < len(text); {
		for i+4 <= len(text) && notPlain[text[i]]|notPlain[text[i+1]]|notPlain[text[i+2]]|notPlain[text[i+3]] == 0 {
			i += 4
		}
		if i == len(text) {
			break
		}
		if c := text[i]; c < utf8.RuneSelf {
			if asciiEscapes[c] != "" {
				return text[:i], asciiEscapes[c], text[i+1:]
			}
			i++
			continue
		}
		r, width := utf8.DecodeRuneInString(text[i:])
		switch {
		case r == utf8.RuneError && width == 1:
			return text[:i], `\ufffd`, text[i+width:]
		case r == '\u2028':
			return text[:i], `\u2028`, text[i+width:]
		case r == '\u2029':
			return text[:i], `\u2029`, text[i+width:]
		}
		i += width
	}
	return text, "", ""
}
