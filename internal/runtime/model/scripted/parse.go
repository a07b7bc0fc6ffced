package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/model"
)

// File gives the workspace-relative file that a base URL of script:<file> names.
func File(baseURL string) (file string, ok bool) {
	scheme, file, found := strings.Cut(baseURL, ":")
	if !found || !strings.EqualFold(scheme, "script") {
		return "", false
	}
	return path.Clean(strings.ReplaceAll(strings.TrimSpace(file), `\`, "/")), true
}

// Load reads a file of replies.
func Load(fsys fs.FS, name string) (model.Model, error) {
	if !fs.ValidPath(name) || name == "." {
		return nil, fmt.Errorf("the scripted model needs a file inside the workspace, as in script:replies.yaml, not %q", name)
	}
	text, err := textfile.Read(fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the scripted model's file %s is not in the workspace root: create it, or %s", name, useAnEndpoint)
	} else if err != nil {
		return nil, fmt.Errorf("read the scripted model: %w", err)
	}
	return Parse(name, text)
}

// Parse reads the text of a file of replies. Its error lists every mistake,
// each with name and line.
func Parse(name, text string) (model.Model, error) {
	reader := yamldoc.Reader{File: name}
	parsed := &script{name: name}
	for _, field := range reader.Parse(text).Mapping("replies").Get("replies").Required().Items() {
		parsed.replies = append(parsed.replies, readReply(field))
	}
	if err := reader.Err(); err != nil {
		return nil, err
	}
	return parsed, nil
}

func readReply(field *yamldoc.Field) reply {
	field.Mapping("workflow", "state", "purpose", "after", "matching", "conversation", "say", "call", "usage")
	if field.Get("say").Missing() && field.Get("call").Missing() {
		field.Invalidf("needs 'say' with a text, 'call' with tool calls, or both")
	}
	read := reply{
		workflows:    readChoices(field.Get("workflow"), (*yamldoc.Field).Text),
		states:       readChoices(field.Get("state"), (*yamldoc.Field).Text),
		purposes:     readChoices(field.Get("purpose"), readPurpose),
		after:        readChoices(field.Get("after"), (*yamldoc.Field).Text),
		matching:     readPattern(field.Get("matching")),
		conversation: readPattern(field.Get("conversation")),
		text:         readText(field.Get("say")),
		usage:        readUsage(field.Get("usage")),
	}
	if read.purposes == nil {
		read.purposes = choices{string(model.ForAgent)}
	}
	for _, item := range field.Get("call").OneOrMany() {
		read.calls = append(read.calls, readCall(item))
	}
	return read
}

func readChoices(field *yamldoc.Field, read func(*yamldoc.Field) string) choices {
	var list choices
	for _, item := range field.OneOrMany() {
		list = append(list, read(item))
	}
	if field.Is(yamldoc.List) && list == nil {
		field.Invalidf("is an empty list, which nothing fits: fill it or leave it out")
	}
	return list
}

func readPurpose(field *yamldoc.Field) string {
	return field.OneOf(string(model.ForAgent), string(model.ForReply), string(model.ForRubric),
		string(model.ForGrader), string(model.ForJudge), string(model.ForSummary))
}

func readPattern(field *yamldoc.Field) *regexp.Regexp {
	if !field.Present() {
		return nil
	}
	pattern, err := regexp.Compile(field.Text())
	if err != nil {
		field.Invalidf("is not a regular expression (%v): put \\ before a character that is meant as it is", err)
	}
	return pattern
}

func readText(field *yamldoc.Field) string {
	if field.Is(yamldoc.Mapping) || field.Is(yamldoc.List) {
		return string(value.JSON(field.Node.Value()))
	}
	return field.Str()
}

func readCall(field *yamldoc.Field) model.ToolCall {
	call := model.ToolCall{Args: json.RawMessage("{}")}
	if field.Is(yamldoc.String) {
		call.Name = field.Text()
		return call
	}
	entries := field.Entries()
	if len(entries) != 1 {
		field.Expected("one tool with its arguments, as in '- read_file: { file_path: notes.txt }'")
		return call
	}
	call.Name = entries[0].Key
	if args := entries[0]; !args.Is(yamldoc.Null) {
		call.Args = value.JSON(args.Mapping().Node.Value())
	}
	return call
}

func readUsage(field *yamldoc.Field) *model.Usage {
	if !field.Present() {
		return nil
	}
	field.Mapping("input", "output", "cache_read", "cache_write")
	count := func(key string) int64 {
		tokens, _ := field.Get(key).Int(0)
		return int64(tokens)
	}
	return &model.Usage{
		InputTokens:         count("input"),
		OutputTokens:        count("output"),
		CacheReadTokens:     count("cache_read"),
		CacheCreationTokens: count("cache_write"),
	}
}
