package engine

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
)

// A Firing is one message or event for a workflow.
type Firing struct {
	Message string
	// Trigger defaults to "manual".
	Trigger string
	// Variables holds anything that encodes as JSON. They are stored locked.
	Variables map[string]any
	// Files are placed in scratchpad/attachments/, in order.
	Files []File
	// SessionID continues that session, or starts one under the id. Without it
	// the id is read from Variables, at SessionPath or else the trigger's
	// session path, or a fresh one is minted.
	SessionID   string
	SessionPath string
	// By names the person who sends it, where the host knows them. If it starts a turn, or
	// wakes a session that waits for input, they are a requester whom a decision's notBy can exclude.
	By string
}

// A File is handed to a session, whose Variable then holds its path.
type File struct {
	Variable string
	// Name is a base name, such as "invoice.pdf".
	Name    string
	Content io.Reader
}

// A Delivery is the event that a waiting session gets.
type Delivery struct {
	// Trigger is required, but need not be declared by the workflow.
	Trigger   string
	Message   string
	Variables map[string]any
	Files     []File
	// By is as in a Firing.
	By string
}

// CheckFiring checks the form of a firing without sending it.
func CheckFiring(f Firing) error { return f.normalize() }

// normalize checks a firing, and gives it its own copy of the variables as JSON values.
func (f *Firing) normalize() error {
	if strings.TrimSpace(f.Trigger) == "" || len(f.Trigger) > maxTriggerBytes {
		return invalid("a trigger id must be 1 to %d bytes of text", maxTriggerBytes)
	}
	if len(f.By) > maxPersonBytes {
		return invalid("the sender's name is longer than the limit of %d bytes", maxPersonBytes)
	}
	if err := checkMessageSize(f.Message); err != nil {
		return err
	}
	variables := make(map[string]any, len(f.Variables))
	for _, name := range slices.Sorted(maps.Keys(f.Variables)) {
		converted, err := value.From(f.Variables[name])
		if err != nil {
			return invalid("the variable '%s' is not JSON: %w", name, err)
		}
		if err := checkVariable(name, converted); err != nil {
			return kindError{ErrInvalid, err}
		}
		variables[name] = converted
	}
	f.Variables = variables
	named := map[string]bool{}
	for _, file := range f.Files {
		if err := checkVariable(file.Variable, nil); err != nil {
			return kindError{ErrInvalid, err}
		}
		if _, given := variables[file.Variable]; given || named[file.Variable] {
			return invalid("the variable '%s' is given twice", file.Variable)
		}
		if file.Content == nil {
			return invalid("the file for '%s' has no content", file.Variable)
		}
		named[file.Variable] = true
	}
	return nil
}

// sessionOf finds a firing's session id, and warns when its path gave none.
func (x *Executor) sessionOf(f Firing) (string, []Event, error) {
	path := x.engine.config.SessionPath
	if trigger := x.Workflow.Trigger(f.Trigger); path == nil && trigger != nil {
		path = trigger.Session
	}
	if f.SessionPath != "" {
		var err error
		if path, err = value.ParsePath(f.SessionPath); err != nil {
			return "", nil, invalid("the session path is malformed: %w", err)
		}
	}
	if f.SessionID != "" {
		return f.SessionID, nil, nil
	}
	if path == nil {
		return session.NewID(), nil, nil
	}
	switch found, _ := path.In(f.Variables); id := found.(type) {
	case json.Number:
		return id.String(), nil, nil
	case string:
		if strings.TrimSpace(id) != "" {
			return id, nil, nil
		}
	}
	notice := fmt.Sprintf("The variables hold no session id at '%s', so a new session was started.", path)
	return session.NewID(), []Event{warning("session", notice)}, nil
}

// withFiles writes a firing's files and sets their variables, then stores the
// firing. It removes the files again if the firing is refused.
func (r *run) withFiles(f Firing, store func() (accepted bool, err error)) error {
	var placed []string
	for _, file := range f.Files {
		path, err := r.tree.Attach(file.Name, file.Content)
		if err != nil {
			r.detach(placed)
			return fmt.Errorf("attach the file for '%s': %w", file.Variable, err)
		}
		placed, f.Variables[file.Variable] = append(placed, path), path
	}
	accepted, err := store()
	if !accepted || err != nil {
		r.detach(placed)
	}
	return err
}

func (r *run) detach(paths []string) {
	for _, path := range paths {
		_ = r.tree.Remove(path) // a leftover only takes up a name
	}
}

// userMessage saves a very long message as a file, for requests to point at.
func (r *run) userMessage(text string) (session.Message, error) {
	message := session.Message{Role: model.User, Text: text}
	if !longerThan(text, maxInlineMessage) {
		return message, nil
	}
	var err error
	message.Preview, err = r.tree.Offload(fmt.Sprintf("%s/message-%d.txt", policy.History, len(r.session.Messages)+1), text)
	return message, err
}
