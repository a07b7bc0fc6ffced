package cases

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/engine"
)

func readSend(f stepField) step {
	var own engine.Firing
	var files fixtures
	if f.Is(yamldoc.Mapping) {
		f.Mapping("message", "trigger", "variables", "files")
		own = engine.Firing{Message: f.Get("message").Str(), Trigger: f.Get("trigger").Text(), Variables: readVariables(f.Get("variables"))}
		files = f.readFixtures()
	} else {
		own.Message = f.Text()
	}
	return step{act: func(ctx context.Context, c *conversation) (_ *engine.Outcome, err error) {
		if c.outcome != nil && c.outcome.Decision != nil {
			return c.executor.Reply(ctx, c.sessionID, own.Message) // Send would warn that the variables go unused
		}
		firing := engine.Firing{SessionID: c.sessionID, Message: own.Message, Trigger: cmp.Or(own.Trigger, c.trigger), Variables: maps.Clone(c.variables)}
		maps.Copy(firing.Variables, own.Variables)
		if firing.Files, err = files.open(); err != nil {
			return nil, err
		}
		return c.executor.Send(ctx, firing)
	}}
}

func readDeliver(f stepField) step {
	f.Mapping("trigger", "message", "variables", "files")
	own, files := engine.Delivery{Trigger: f.Get("trigger").Required().Text(), Message: f.Get("message").Str(), Variables: readVariables(f.Get("variables"))}, f.readFixtures()
	return step{act: func(ctx context.Context, c *conversation) (_ *engine.Outcome, err error) {
		delivery := own
		if delivery.Files, err = files.open(); err != nil {
			return nil, err
		}
		return c.executor.Deliver(ctx, c.sessionID, delivery)
	}}
}

// fixtures are the files that come with an action, each under the name of its variable.
type fixtures struct {
	suite   *suite
	entries []*yamldoc.Field
}

func (f stepField) readFixtures() fixtures {
	entries := byVariable(f.Get("files"))
	for _, entry := range entries {
		if from := entry.Text(); from == "" {
			continue
		} else if problem := f.suite.checkFixture(from); problem != "" {
			entry.Errorf(codeFixture, "%s is %s, which %s. The path is relative to %s/.", entry, yamldoc.Quote(from), problem, f.suite.dir)
		}
	}
	return fixtures{f.suite, entries}
}

func (f fixtures) open() (files []engine.File, err error) {
	for _, entry := range f.entries {
		content, err := fs.ReadFile(f.suite.authored, path.Join(f.suite.dir, entry.Node.Text))
		if err != nil {
			return nil, err
		}
		files = append(files, engine.File{Variable: entry.Key, Name: path.Base(entry.Node.Text), Content: bytes.NewReader(content)})
	}
	return files, nil
}
