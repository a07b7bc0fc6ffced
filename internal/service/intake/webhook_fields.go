package intake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/service/intake/payload"
	"github.com/archmax/archmax/internal/service/intake/sender"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// HeadersVariable holds the headers of a session's newest webhook request.
const HeadersVariable = "trigger_headers"

var (
	wordStart  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([a-z0-9])([A-Z])`) })
	formNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\+|(-))?0*(\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)$`) })
)

// Decode reads a body that is not multipart.
func (h *Hook) Decode(data []byte, mediaType, charset string) (body HookBody, err error) {
	body.Payload, body.Form, err = payload.Decode(data, mediaType, charset)
	if wrapped := textAt(value.Path{"payload"}, body.Payload); err == nil && body.Form && wrapped != "" && sender.WrapsJSON(h.guard.Scheme) {
		body.Form = false
		body.Payload, err = payload.JSON([]byte(wrapped))
	}
	return body, err
}

// variableName spells a sender's name for a field as a variable's: uploadFile and upload-file become upload_file.
// It gives "" for a name that has no such spelling.
func variableName(field string) string {
	if value.ValidName(field) {
		return field
	}
	words := strings.FieldsFunc(strings.ToLower(wordStart().ReplaceAllString(fmt.Sprintf("%.100s", field), "${1}_$2")), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	if name := strings.Join(words, "_"); value.ValidName(name) {
		return name
	}
	return ""
}

// nameFiles gives each file a variable of its own, after its field. The second file in "scans" gets scans_2.
func nameFiles(files []sessions.Attachment) {
	taken := map[string]bool{workflow.TriggerVariable: true, sessions.PayloadsVariable: true, HeadersVariable: true}
	var unnamed []*sessions.Attachment
	for i, file := range files {
		if value.ValidName(file.Variable) && !taken[file.Variable] {
			taken[file.Variable] = true
		} else {
			unnamed = append(unnamed, &files[i])
		}
	}
	for _, file := range unnamed {
		base := cmp.Or(variableName(file.Variable), "file")
		file.Variable = base
		for n := 2; taken[file.Variable]; n++ {
			file.Variable = fmt.Sprintf("%s_%d", base, n)
		}
		taken[file.Variable] = true
	}
}

// requiredFields picks the fields of a webhook's payload that the trigger requires, under the names that it has for them.
// The input from takes the field From, unless there is a field from.
func requiredFields(requires workflow.Signature, sent any, isForm bool) map[string]any {
	fields, _ := sent.(map[string]any)
	respelled := sync.OnceValue(func() map[string]any {
		byName := map[string]any{}
		for _, field := range slices.Sorted(maps.Keys(fields)) {
			byName[variableName(field)] = fields[field]
		}
		return byName
	})
	picked := map[string]any{}
	for _, param := range requires {
		given, set := fields[param.Name]
		if !set {
			given, set = respelled()[param.Name]
		}
		if text, isText := given.(string); isText && isForm {
			given = fromForm(text, param.Type)
		}
		if set {
			picked[param.Name] = given
		}
	}
	return picked
}

// fromForm converts a form's text to an input's type. Text that does not fit stays text, for the input's check to report.
func fromForm(text, kind string) any {
	switch kind {
	case workflow.TypeInteger, workflow.TypeNumber:
		if parts := formNumber().FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
			return json.Number(parts[1] + parts[2])
		}
	case workflow.TypeBoolean:
		switch strings.ToLower(strings.TrimSpace(text)) {
		case "true", "on", "yes", "1":
			return true
		case "false", "off", "no", "0":
			return false
		}
	case workflow.TypeArray:
		return []any{text}
	}
	return text
}
