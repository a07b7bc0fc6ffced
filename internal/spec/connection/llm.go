package connection

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

// MaxFallbacks is the most models that can stand behind the chosen one.
const MaxFallbacks = 8

// ModelKeys are the keys of an llm connection that can differ between its models. Zero values are not set.
type ModelKeys struct {
	API             string `json:"api,omitempty" yaml:"api,omitempty" enum:"chat,responses,messages"`
	ContextWindow   int    `json:"contextWindow,omitempty" yaml:"contextWindow,omitempty" minimum:"1000" maximum:"100000000"`
	ReasoningEffort string `json:"reasoningEffort,omitempty" yaml:"reasoningEffort,omitempty" enum:"none,minimal,low,medium,high,xhigh,max"`
	MaxOutputTokens int    `json:"maxOutputTokens,omitempty" yaml:"maxOutputTokens,omitempty" minimum:"1"`
}

// A Rate is in USD for a million tokens.
type Rate struct {
	Input      float64  `json:"input" yaml:"input"`
	Output     float64  `json:"output" yaml:"output"`
	CacheRead  *float64 `json:"cacheRead,omitempty" yaml:"cacheRead,omitempty" doc:"By default the input rate."`
	CacheWrite *float64 `json:"cacheWrite,omitempty" yaml:"cacheWrite,omitempty" doc:"By default 1.25 times the input rate, or twice that rate for a cache that lasts an hour."`
}

// SplitModel reads a model as a workflow names it. If the part before the first slash is the slug of an llm
// connection, the rest is the model's id there. Otherwise the slug is empty, and the whole name is the id.
func SplitModel(name string, isLLM func(slug string) bool) (slug, id string) {
	if slug, id, _ := strings.Cut(name, "/"); id != "" && isLLM(slug) {
		return slug, id
	}
	return "", name
}

// ParseAPI reads the name of an API in any letter case. Like that of each Parse function here,
// its error says what is wanted, to follow "must be", and does not repeat the text.
func ParseAPI(text string) (string, error) { return parseWord(text, "chat", "responses", "messages") }

// ParseReasoningEffort reads an effort in any letter case.
func ParseReasoningEffort(text string) (string, error) {
	return parseWord(text, "none", "minimal", "low", "medium", "high", "xhigh", "max")
}

func parseWord(text string, words ...string) (string, error) {
	if word := strings.ToLower(strings.TrimSpace(text)); slices.Contains(words, word) {
		return word, nil
	}
	last := len(words) - 1
	return "", errors.New(strings.Join(words[:last], ", ") + " or " + words[last])
}

// ParseContextWindow reads a number of tokens, such as 128000, 128,000, 128k or 1M. A k is 1,000, since
// vendors mean either that or 1,024, and a window that is taken too small does no harm.
func ParseContextWindow(text string) (int, error) {
	const least, most = 1e3, 1e8
	digits, unit := strings.ToLower(strings.Join(strings.Fields(text), "")), 1.0
	if rest, cut := strings.CutSuffix(digits, "k"); cut {
		digits, unit = rest, 1e3
	} else if rest, cut := strings.CutSuffix(digits, "m"); cut {
		digits, unit = rest, 1e6
	} else if groups := strings.Split(strings.ReplaceAll(digits, "_", ","), ","); !slices.ContainsFunc(groups[1:], func(g string) bool { return len(g) != 3 }) {
		digits = strings.Join(groups, "")
	}
	number, err := strconv.ParseFloat(digits, 64)
	tokens := math.Round(number * unit)
	if err != nil || strings.Trim(digits, "0123456789.") != "" || unit == 1 && tokens != number || tokens < least || tokens > most {
		return 0, errors.New("a number of tokens from 1000 to 100M, such as 128000 or 128k")
	}
	return int(tokens), nil
}

// ParseKeyHeader checks the name of the header for a key. It refuses those that a request needs for something else.
func ParseKeyHeader(text string) (string, error) {
	name := strings.TrimSpace(text)
	taken := []string{"host", "content-type", "content-length", "transfer-encoding", "connection", "user-agent"}
	if name == "" || strings.Trim(name, lettersAndDigits+"-_") != "" || slices.Contains(taken, strings.ToLower(name)) {
		return "", errors.New("only the name of the header that carries the key, such as api-key")
	}
	return name, nil
}

func readLLM(c *Connection, root *yamldoc.Field) {
	c.BaseURL, c.Temperature = readBaseURL(root), readNumber(root.Get("temperature"))
	c.KeyHeader = readParsed(root.Get("keyHeader"), ParseKeyHeader)
	needs(root, "keyHeader", "credential")
	c.MaxConcurrentSessions = c.readCount(root.Get("maxConcurrentSessions"))
	all := c.readModelKeys(root)
	c.API, c.ContextWindow, c.ReasoningEffort, c.MaxOutputTokens = all.API, all.ContextWindow, all.ReasoningEffort, all.MaxOutputTokens
	for _, entry := range root.Get("models").Mapping().Entries() {
		if c.Models == nil {
			c.Models = map[string]ModelKeys{}
		}
		c.Models[entry.Key] = c.readModelKeys(entry.Mapping("api", "contextWindow", "reasoningEffort", "maxOutputTokens"))
	}
	c.Rates = map[string]Rate{}
	for _, entry := range root.Get("rates").Mapping().Entries() {
		entry.Mapping("input", "output", "cacheRead", "cacheWrite")
		rate := Rate{CacheRead: readNumber(entry.Get("cacheRead")), CacheWrite: readNumber(entry.Get("cacheWrite"))}
		rate.Input, _ = entry.Get("input").Required().Float(0)
		rate.Output, _ = entry.Get("output").Required().Float(0)
		c.Rates[entry.Key] = rate
	}
}

func (c *Connection) readModelKeys(field *yamldoc.Field) ModelKeys {
	return ModelKeys{
		API:             readParsed(field.Get("api"), ParseAPI),
		ContextWindow:   readParsed(field.Get("contextWindow"), ParseContextWindow),
		ReasoningEffort: readParsed(field.Get("reasoningEffort"), ParseReasoningEffort),
		MaxOutputTokens: c.readCount(field.Get("maxOutputTokens")),
	}
}

func readParsed[T any](field *yamldoc.Field, parse func(string) (T, error)) (parsed T) {
	if !field.Present() {
		return parsed
	}
	var text string
	if field.Is(yamldoc.String) || field.Is(yamldoc.Number) {
		text = field.Node.Text
	}
	parsed, err := parse(text)
	if err != nil {
		field.Invalidf("must be %v", err)
	}
	return parsed
}

// readBaseURL also takes script:<file>, for the scripted model.
func readBaseURL(root *yamldoc.Field) string {
	field := root.Get("baseUrl").Required()
	if field.Is(yamldoc.String) && strings.HasPrefix(field.Node.Text, "script:") {
		refuseKeys(root, "is not for the scripted model", "credential", "rates")
		return field.Text()
	}
	return readURL(field)
}
