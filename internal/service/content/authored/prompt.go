package authored

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

const (
	// PromptFile is the system prompt.
	PromptFile = "AGENTS.md"
	// MaxDescription is the length limit of the agent's description, in characters.
	MaxDescription = 500

	descriptionKey = "description"
)

var frontmatterBlock = regexp.MustCompile(`(?s)^(\s*?---[ \t]*\r?\n)((?:.*?\n)??)(---[ \t]*(?:\r?\n|$))`)

// A Prompt is AGENTS.md split into frontmatter and document, so that editing one leaves the other byte for byte as it
// was.
type Prompt struct {
	opening, frontmatter, closing, document string
	lineEnd                                 string
}

// ParsePrompt splits a prompt file. It never fails.
func ParsePrompt(data []byte) Prompt {
	p := Prompt{document: textfile.Decode(data), lineEnd: "\n"}
	if strings.Contains(p.document, "\r\n") {
		p.lineEnd = "\r\n"
	}
	if block := frontmatterBlock.FindStringSubmatch(p.document); block != nil {
		p.opening, p.frontmatter, p.closing, p.document = block[1], block[2], block[3], p.document[len(block[0]):]
	}
	return p
}

// Text returns the content of the file.
func (p Prompt) Text() []byte {
	if p.opening == "" && (p.frontmatter != "" || frontmatterBlock.MatchString(p.document)) {
		p.opening, p.closing = "---"+p.lineEnd, "---"
	}
	if p.opening != "" && !strings.HasSuffix(p.closing, "\n") {
		p.closing += p.lineEnd
	}
	return []byte(p.opening + p.frontmatter + p.closing + p.document)
}

// Document returns the text after the frontmatter.
func (p Prompt) Document() string { return textfile.Text([]byte(p.document)) }

// SetDocument replaces the text after the frontmatter, and keeps the file's line endings.
func (p *Prompt) SetDocument(text string) {
	p.document = strings.ReplaceAll(textfile.Text([]byte(text)), "\n", p.lineEnd)
}

func (p Prompt) keys() (*yamldoc.Node, map[string]any, error) {
	root, err := yamldoc.Parse(textfile.Text([]byte(p.frontmatter)))
	if err != nil {
		return nil, nil, problem.Invalid("prompt.frontmatter", "The frontmatter of %s does not parse (%v). Correct the file itself.", PromptFile, err)
	}
	if root.Kind == yamldoc.Null {
		return root, map[string]any{}, nil
	}
	keys, isMapping := root.Value().(map[string]any)
	if !isMapping {
		return nil, nil, problem.Invalid("prompt.frontmatter", "The frontmatter of %s is not keys and values. Correct the file itself.", PromptFile)
	}
	return root, keys, nil
}

// Description returns the description in the frontmatter. It fails if the frontmatter is malformed.
func (p Prompt) Description() (string, error) {
	root, _, err := p.keys()
	if err != nil {
		return "", err
	}
	for _, entry := range root.Entries {
		if entry.Key == descriptionKey {
			return strings.TrimSpace(entry.Value.Text), nil
		}
	}
	return "", nil
}

// SetDescription sets the description and leaves the other lines of the frontmatter alone. An empty text removes it.
func (p *Prompt) SetDescription(text string) error {
	root, want, err := p.keys()
	if err != nil {
		return err
	}
	lines := slices.Collect(strings.Lines(p.frontmatter))
	from, to := len(lines), len(lines)
	if at := slices.IndexFunc(root.Entries, func(e yamldoc.Entry) bool { return e.Key == descriptionKey }); at >= 0 {
		from = min(root.Entries[at].Line-1, to)
		if at+1 < len(root.Entries) {
			to = min(root.Entries[at+1].Line-1, to)
		}
		for to > from+1 && (strings.TrimSpace(lines[to-1]) == "" || lines[to-1][0] == '#') {
			to--
		}
	}
	var entry string
	delete(want, descriptionKey)
	if text != "" {
		want[descriptionKey] = text
		entry = strings.ReplaceAll(string(YAML(map[string]string{descriptionKey: text})), "\n", p.lineEnd)
	}
	changed := *p
	changed.frontmatter = strings.Join(slices.Replace(lines, from, to, entry), "")
	if _, got, err := changed.keys(); err != nil || !reflect.DeepEqual(got, want) {
		return problem.Invalid("prompt.frontmatter", "The description cannot be set without rewriting the frontmatter of %s. Put each key at the start of its own line, or edit the file itself.", PromptFile)
	}
	*p = changed
	if p.frontmatter == "" {
		p.opening, p.closing = "", ""
	}
	return nil
}
