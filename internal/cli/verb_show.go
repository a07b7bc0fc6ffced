package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/platform"
	"github.com/archmax/archmax/internal/service/content/versions"
)

const widestCell = 72

// asJSON prints the answer if --json asks for it.
func (r *remote) asJSON(answer any) bool {
	if r.on("json") {
		r.out.json(answer)
	}
	return r.on("json")
}

func (r *remote) show(answer map[string]any) {
	if answer == nil {
		answer = map[string]any{}
	}
	if r.asJSON(answer) {
		return
	}
	var remarks struct {
		Warnings    []platform.Notice
		Diagnostics []diag.Diagnostic
	}
	_ = value.Unmarshal(value.JSON(answer), &remarks) // most answers have neither
	delete(answer, "warnings")
	if r.says != "" {
		r.out.line(plain(r.fill(r.says, answer)))
	} else {
		keys := slices.Sorted(maps.Keys(answer))
		for i, label := range padded(keys) {
			r.out.hang(row{dim(label + "  ")}, plain(strings.TrimSpace(cell(answer, keys[i]))))
		}
	}
	r.showWarnings(remarks.Warnings)
	r.showFindings(remarks.Diagnostics)
}

func (r *remote) fill(template string, answer map[string]any) string {
	return placeholder.ReplaceAllStringFunc(template, func(match string) string {
		key := strings.Trim(match, "{}")
		return cmp.Or(cell(answer, key), r.args[key], map[string]string{"server": r.client.Server}[key])
	})
}

// cell writes a value for people. A key may be several, joined by |, of which the first that is set counts.
func cell(item map[string]any, keys string) string {
	for key := range strings.SplitSeq(keys, "|") {
		if item[key] == nil {
			continue
		}
		text := flat(item[key])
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

func (r *remote) table(items []map[string]any, keys []string) {
	if len(items) == 0 {
		r.err.line(dim("There are none."))
		return
	}
	lines := make([]string, len(items)+1)
	for _, key := range keys {
		heading, _, _ := strings.Cut(key, "|")
		column := []string{heading}
		for _, item := range items {
			if text := cmp.Or(cell(item, key), "-"); key == "description" {
				column = append(column, brief(text, widestCell))
			} else {
				column = append(column, oneLine(text))
			}
		}
		for i, text := range padded(column) {
			lines[i] += text + "  "
		}
	}
	r.out.line(dim(strings.TrimRight(lines[0], " ")))
	for _, line := range lines[1:] {
		r.out.line(plain(strings.TrimRight(line, " ")))
	}
}

func (a *app) warn(message string) { a.err.hang(row{yellow("! ")}, plain(message)) }

func (a *app) showWarnings(warnings []platform.Notice) {
	for _, w := range warnings {
		a.warn(w.Message)
	}
}

// showFindings is for files on a server, which have no excerpt here.
func (a *app) showFindings(findings []diag.Diagnostic) {
	for _, f := range findings {
		tint := map[bool]func(string) span{true: red, false: yellow}[f.Severity == diag.Error]
		a.err.hang(row{tint(string(f.Severity) + ": ")}, cyan(cmp.Or(f.Place(), f.Field)), plain("  "+f.Message), aside(f.Code))
	}
}

func (a *app) showChanges(changes []versions.Change) {
	tints := map[string]func(string) span{versions.Added: green, versions.Deleted: red}
	for _, c := range changes {
		tint, known := tints[c.Change]
		if !known {
			tint = yellow
		}
		a.out.line(tint(fmt.Sprintf("  %-10s", c.Change)), plain(oneLine(c.Path)))
	}
}

func (a *app) showDiffs(changes []versions.Change) {
	for _, c := range changes {
		if c.Diff == "" {
			a.out.line(bold(oneLine(c.Path)+" is "+c.Change), aside(c.NoDiff))
		}
		for line := range strings.Lines(c.Diff) {
			tint, known := map[byte]func(string) span{'+': green, '-': red, '@': cyan}[line[0]]
			if !known {
				tint = plain
			}
			a.out.line(tint(strings.TrimSuffix(line, "\n")))
		}
	}
}
