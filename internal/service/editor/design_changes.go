package editor

import (
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// eventDraftChanged follows each change that the design agent makes to a file.
const eventDraftChanged engine.EventType = "draft-changed"

// announce says how a file differs from what it was before this turn. The event has that earlier text,
// since it may be in no version, and it is all that can bring the file back. A nil text means no file.
func (d *designer) announce(path string, before, after *string) {
	if first, changed := d.original[path]; changed {
		before = first
	}
	d.original[path] = before
	event := map[string]any{"firing": d.firing, "path": path}
	change := versions.Change{Path: path, Change: versions.Modified}
	var old, now string
	if before == nil {
		change.Change = versions.Added
	} else {
		old, event["before"] = *before, *before
	}
	if after == nil {
		change.Change = versions.Deleted
	} else {
		now, event["hash"] = *after, git.BlobHash([]byte(*after)).String()
	}
	event["change"], event["diff"] = change.Change, change.Unified(old, now)
	d.emit(eventDraftChanged, event)
}
