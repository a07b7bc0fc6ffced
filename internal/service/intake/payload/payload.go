// Package payload turns the body of a webhook's request into a value of package value.
// Its errors are problems, and none repeats anything from the body.
package payload

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
)

const formType = "application/x-www-form-urlencoded"

// Decode reads JSON, a form, XML or plain text, by the media type and the charset that the sender declares.
// Text becomes {"text": …}, and an empty body {}.
func Decode(data []byte, mediaType, charset string) (payload any, isForm bool, err error) {
	start := bytes.TrimLeft(data, "\uFEFF \t\r\n")
	if len(start) == 0 {
		return map[string]any{}, false, nil
	}
	// JSON often comes under the wrong label: curl calls it a form, and fetch calls it text.
	opensJSON, isText := start[0] == '{' || start[0] == '[', strings.HasPrefix(mediaType, "text/") && !strings.HasSuffix(mediaType, "json")
	switch {
	case opensJSON && (!isText || json.Valid(start)):
	case mediaType == formType:
		payload, err = decodeForm(string(bytes.TrimSpace(start)), charset)
		return payload, true, err
	case strings.HasSuffix(mediaType, "/xml") || strings.HasSuffix(mediaType, "+xml"):
		payload, err = decodeXML(data, charset)
		return payload, false, err
	case isText:
		text, err := Text(data, charset)
		return map[string]any{"text": text}, false, err
	}
	// JSON is UTF-8 by its standard, so a declared charset counts only for bytes that are not.
	if !utf8.Valid(start) {
		text, err := Text(data, charset)
		if err != nil {
			return nil, false, err
		}
		start = []byte(text)
	}
	payload, err = JSON(start)
	return payload, false, err
}

// JSON reads any JSON but null.
func JSON(data []byte) (payload any, err error) {
	if err := value.CountText(data).Check(); err != nil {
		return nil, problem.TooLarge("The body %v. Send large data as a file.", err)
	}
	if err := value.Unmarshal(data, &payload); err != nil || payload == nil {
		return nil, problem.Invalid("input.malformed", "The body is not JSON, or is null. A form, XML or plain text needs a Content-Type that says so.")
	}
	return payload, nil
}

// Text reads bytes in a declared charset. If that is empty, they must be UTF-8 or have a byte-order mark.
func Text(data []byte, charset string) (string, error) {
	encoding, err := htmlindex.Get(cmp.Or(charset, "utf-8"))
	if err != nil {
		return "", problem.New(http.StatusUnsupportedMediaType, "input.malformed", "The body's charset is not known. Send it as UTF-8.")
	}
	if name, _ := htmlindex.Name(encoding); name == "utf-8" && textfile.Check(data) != nil {
		return "", problem.Invalid("input.malformed", "The body is not UTF-8. Send it as UTF-8, or name its encoding in the Content-Type, as in charset=windows-1252.")
	}
	text, err := io.ReadAll(textfile.NewReader(bytes.NewReader(data), encoding))
	return string(text), err
}

func decodeForm(body, charset string) (map[string]any, error) {
	escaped, err := url.ParseQuery(body)
	if err != nil {
		return nil, problem.Invalid("input.malformed", "The body is not a well-formed form of at most 10,000 fields. A %% or ; in its text must be escaped.")
	}
	// A browser declares the charset in the field _charset_, and PayPal in the field charset.
	charset = cmp.Or(charset, escaped.Get("_charset_"))
	form := make(url.Values, len(escaped))
	read := func(raw string) string {
		if err != nil || charset == "" && utf8.ValidString(raw) {
			return raw
		}
		var text string
		text, err = Text([]byte(raw), cmp.Or(charset, escaped.Get("charset")))
		return text
	}
	for name, values := range escaped {
		for _, raw := range values {
			form.Add(read(name), read(raw))
		}
	}
	return Fields(form), err
}

// Fields gives a form's fields as text, and a field that is repeated as a list.
func Fields(form url.Values) map[string]any {
	fields := make(map[string]any, len(form))
	for name, values := range form {
		for _, text := range values {
			add(fields, name, text)
		}
	}
	return fields
}

// add sets a field, or makes a list of it if it is set already. item must not be a list.
func add(fields map[string]any, name string, item any) {
	switch earlier := fields[name].(type) {
	case nil:
		fields[name] = item
	case []any:
		fields[name] = append(earlier, item)
	default:
		fields[name] = []any{earlier, item}
	}
}
