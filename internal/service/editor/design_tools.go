package editor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/evaluations"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/wire"
)

// A designer holds the design agent's tools for one firing. They can do only what the member could do through the API.
type designer struct {
	service *Service
	place   sessions.Place
	member  string
	firing  int64
	emit    func(engine.EventType, map[string]any)

	// mu makes the calls of one step take turns, and guards seen and original.
	mu sync.Mutex
	// seen has the hash of each file as the model last read or wrote it.
	seen map[string]string
	// original has the text that each changed file had before, or nil for a new file.
	original map[string]*string
}

// A designCall has the arguments of any of the tools, by name.
type designCall struct {
	context.Context
	*content.EnvironmentRef
	args map[string]string
}

func (d *designer) tools() []engine.Tool {
	return []engine.Tool{
		d.tool("list_draft", "Lists the draft's files, below the folder if one is given.", d.list, "folder?"),
		d.tool("read_draft", "Reads a text file of the draft.", d.read, "path"),
		d.tool("write_draft", "Creates a file of the draft, or replaces one that you have read in this turn.", d.write, "path", "content"),
		d.tool("edit_draft", "Replaces old, which must occur exactly once in the file, with new.", d.edit, "path", "old", "new"),
		d.tool("delete_draft", "Deletes a text file of the draft.", d.delete, "path"),
		d.tool("list_names", "Gives the tools, mounts, skills and connections that a workflow can name.",
			func(c designCall) (string, error) { return asJSON(d.service.Vocabulary(c, c.EnvironmentRef)) }),
		d.tool("validate", "Checks every workflow of the draft, with its scripts and cases. It calls no model.",
			func(c designCall) (string, error) { return asJSON(d.service.Content.Validate(c, c.EnvironmentRef, "")) }),
		d.tool("run_cases", "Runs a workflow's cases on the draft, or only those whose path holds the filter.",
			func(c designCall) (string, error) {
				return asJSON(d.service.Evaluations.Evaluate(c, c.EnvironmentRef, evaluations.NewEvaluation{Workflow: c.args["workflow"], Filter: c.args["filter"]}, true))
			}, "workflow", "filter?"),
	}
}

func asJSON(result any, err error) (string, error) { return string(value.JSON(result)), err }

// tool takes the names of its arguments, which are text. One that ends in ? may be left out.
func (d *designer) tool(name, about string, run func(designCall) (string, error), arguments ...string) engine.Tool {
	properties, required := map[string]any{}, []string{}
	for _, argument := range arguments {
		key, optional := strings.CutSuffix(argument, "?")
		if properties[key] = map[string]string{"type": "string"}; !optional {
			required = append(required, key)
		}
	}
	parameters := value.JSON(map[string]any{"type": "object", "properties": properties, "required": required})
	return engine.Tool{Name: name, Description: about, Parameters: parameters, Run: func(ctx context.Context, call engine.ToolCall) (text string, err error) {
		given, _ := value.Object(call.Args) // the engine wrote it
		c := designCall{Context: ctx, args: map[string]string{}}
		for _, argument := range arguments {
			key, optional := strings.CutSuffix(argument, "?")
			text, isText := given[key].(string)
			if c.args[key] = text; !isText && (!optional || given[key] != nil) {
				return "", fmt.Errorf("give %s as a string", key)
			}
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		if c.EnvironmentRef, err = d.open(ctx); err == nil {
			text, err = run(c)
		}
		return text, d.forModel(ctx, err)
	}}
}

// forModel logs an internal error and replaces it with a general one, so that it stays out of the transcript.
func (d *designer) forModel(ctx context.Context, err error) error {
	if _, told := errors.AsType[*problem.Problem](err); err == nil || told || errors.Is(err, engine.ErrRefused) || ctx.Err() != nil {
		return err
	}
	d.service.Log.Error("a tool of the design agent failed", "error", err)
	return errors.New("the server failed; try again")
}

func (d *designer) list(c designCall) (string, error) {
	page, err := d.service.Content.Files(c, c.EnvironmentRef, "", c.args["folder"], db.Cursor{Limit: db.MaxPage})
	page.Items = slices.DeleteFunc(page.Items, func(file versions.File) bool { return content.IsRepositoryFile(file.Path) })
	lines := []string{fmt.Sprintf("%d file(s)", len(page.Items))}
	for _, file := range page.Items {
		lines = append(lines, file.Path)
	}
	if page.Next != "" {
		lines = append(lines, "There are more. List one folder at a time.")
	}
	return strings.Join(lines, "\n"), err
}

func (d *designer) textFile(c designCall) (data []byte, hash string, err error) {
	if content.IsRepositoryFile(c.args["path"]) {
		return nil, "", problem.NotFound("file", c.args["path"])
	}
	data, err = d.service.Content.ReadFile(c, c.EnvironmentRef, c.args["path"], "")
	if len(data) > textfile.MaxBytes || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		err = problem.Invalid("file.not_text", "%s is not UTF-8 text of up to 2 MiB.", c.args["path"])
	}
	return data, git.BlobHash(data).String(), err
}

func (d *designer) read(c designCall) (string, error) {
	content, hash, err := d.textFile(c)
	if delete(d.seen, c.args["path"]); err == nil {
		d.seen[c.args["path"]] = hash
	}
	return textfile.Text(content), err
}

// write never replaces what the model has not seen, such as a person's edit of a moment ago.
func (d *designer) write(c designCall) (string, error) {
	condition := wire.Condition{IfMatch: d.seen[c.args["path"]]}
	if condition.IfMatch == "" {
		condition.IfNoneMatch = "*"
	}
	before, _, _ := d.textFile(c) // the save reports what is wrong
	return d.save(c, before, c.args["content"], condition)
}

func (d *designer) edit(c designCall) (string, error) {
	before, hash, err := d.textFile(c)
	if err != nil {
		return "", err
	}
	text, old := textfile.Text(before), textfile.Text([]byte(c.args["old"]))
	if n := strings.Count(text, old); n != 1 {
		return "", problem.Invalid("input.invalid", "old occurs %d times in %s. Read the file, and give text that occurs once, with its exact spacing.", n, c.args["path"])
	}
	if d.seen[c.args["path"]] != hash {
		defer delete(d.seen, c.args["path"]) // the rest of it is still unread
	}
	return d.save(c, before, strings.Replace(text, old, c.args["new"], 1), wire.Condition{IfMatch: hash})
}

// asWritten gives text the byte order mark and the line ends of the file that it replaces.
func asWritten(before []byte, text string) string {
	const mark = "\uFEFF"
	if text = textfile.Text([]byte(text)); bytes.Contains(before, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if bytes.HasPrefix(before, []byte(mark)) {
		return mark + text
	}
	return text
}

func (d *designer) save(c designCall, before []byte, text string, condition wire.Condition) (string, error) {
	path, data := c.args["path"], asWritten(before, text)
	saved, err := d.service.Content.SaveFiles(c, c.EnvironmentRef, content.Edits{Files: []content.Edit{{Path: path, Content: &data, Condition: condition}}})
	if err != nil {
		return "", err
	}
	d.seen[path] = saved.Files[0].Hash.String()
	if condition.IfMatch == "" {
		d.announce(path, nil, &data)
	} else {
		d.announce(path, new(string(before)), &data)
	}
	return "Saved " + path + ".", nil
}

// delete refuses a file that is not text, because its turn could not be taken back.
func (d *designer) delete(c designCall) (string, error) {
	path := c.args["path"]
	before, hash, err := d.textFile(c)
	if err != nil {
		return "", err
	}
	edit := content.Edit{Path: path, Delete: true, Condition: wire.Condition{IfMatch: cmp.Or(d.seen[path], hash)}}
	if _, err := d.service.Content.SaveFiles(c, c.EnvironmentRef, content.Edits{Files: []content.Edit{edit}}); err != nil {
		return "", err
	}
	delete(d.seen, path)
	d.announce(path, new(string(before)), nil)
	return "Deleted " + path + ".", nil
}
