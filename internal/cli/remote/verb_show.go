package remote

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/wire"
)

const widestCell = 72

// asJSON prints the answer if --json asks for it.
func (r *runner) asJSON(answer any) bool {
	if r.flagIsOn("json") {
		r.Out.JSON(answer)
	}
	return r.flagIsOn("json")
}

func (r *runner) show(answer map[string]any) {
	if answer == nil {
		answer = map[string]any{}
	}
	if r.asJSON(answer) {
		return
	}
	var remarks struct {
		Warnings    []wire.Notice
		Diagnostics []diag.Diagnostic
	}
	_ = value.Unmarshal(value.JSON(answer), &remarks) // most answers have neither
	delete(answer, "warnings")
	if r.success != "" {
		r.Out.Line(term.Plain(r.fill(r.success, answer)))
	} else {
		keys := slices.Sorted(maps.Keys(answer))
		for i, label := range term.Pad(keys) {
			r.Out.Paragraph(term.Row{term.Dim(label + "  ")}, term.Plain(strings.TrimSpace(cell(answer, keys[i]))))
		}
	}
	r.showWarnings(remarks.Warnings)
	view.Findings(r.Err, remarks.Diagnostics)
}

func (r *runner) fill(template string, answer map[string]any) string {
	return placeholder.ReplaceAllStringFunc(template, func(match string) string {
		key := strings.Trim(match, "{}")
		return cmp.Or(cell(answer, key), r.args[key], map[string]string{"server": r.client.Server}[key])
	})
}

// cell formats one value of an item for people. keys may list several keys joined by |, and the first that is set is
// used. A key such as signIn.status looks into an object.
func cell(item map[string]any, keys string) string {
	for key := range strings.SplitSeq(keys, "|") {
		found := item[key]
		if outer, inner, isNested := strings.Cut(key, "."); isNested && found == nil {
			nested, _ := item[outer].(map[string]any)
			found = nested[inner]
		}
		if found == nil {
			continue
		}
		text := flat(found)
		if at, err := time.Parse(time.RFC3339, text); err == nil && (key == "at" || strings.HasSuffix(key, "At")) {
			return at.Local().Format("2006-01-02 15:04")
		}
		if hash, err := git.ParseHash(text); err == nil && slices.Contains([]string{"commit", "source", "hash", "icon"}, key) {
			return hash.Short()
		}
		return text
	}
	return ""
}

func flat(v any) string {
	var parts []string
	switch v := v.(type) {
	case bool:
		return map[bool]string{true: "yes"}[v]
	case []any:
		for _, item := range v {
			parts = append(parts, flat(item))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, key+"="+flat(v[key]))
		}
	default:
		text, _ := value.Text(v)
		return text
	}
	return strings.Join(parts, ", ")
}

func (r *runner) table(items []map[string]any, keys []string) {
	if len(items) == 0 {
		r.Err.Line(term.Dim("There are none."))
		return
	}
	lines := make([]string, len(items)+1)
	for _, key := range keys {
		heading, _, _ := strings.Cut(key, "|")
		column := []string{heading}
		for _, item := range items {
			if text := cmp.Or(cell(item, key), "-"); key == "description" {
				column = append(column, term.Shorten(text, widestCell))
			} else {
				column = append(column, term.OneLine(text))
			}
		}
		for i, text := range term.Pad(column) {
			lines[i] += text + "  "
		}
	}
	r.Out.Line(term.Dim(strings.TrimRight(lines[0], " ")))
	for _, line := range lines[1:] {
		r.Out.Line(term.Plain(strings.TrimRight(line, " ")))
	}
}

func (r *runner) showWarnings(warnings []wire.Notice) {
	for _, w := range warnings {
		r.Warn(w.Message)
	}
}

func (r *runner) showChanges(changes []versions.Change) {
	tints := map[string]func(string) term.Span{versions.Added: term.Green, versions.Deleted: term.Red}
	for _, c := range changes {
		tint, known := tints[c.Change]
		if !known {
			tint = term.Yellow
		}
		r.Out.Line(tint(fmt.Sprintf("  %-10s", c.Change)), term.Plain(term.OneLine(c.Path)))
	}
}

func (r *runner) showDiffs(changes []versions.Change) {
	for _, c := range changes {
		if c.Diff == "" {
			r.Out.Line(term.Bold(term.OneLine(c.Path)+" is "+c.Change), term.Note(c.NoDiff))
		}
		for line := range strings.Lines(c.Diff) {
			tint, known := map[byte]func(string) term.Span{'+': term.Green, '-': term.Red, '@': term.Cyan}[line[0]]
			if !known {
				tint = term.Plain
			}
			r.Out.Line(tint(strings.TrimSuffix(line, "\n")))
		}
	}
}
