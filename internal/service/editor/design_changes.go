package editor

import (
	"github.com/aymanbagabas/go-udiff"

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
	event := map[string]any{"firing": d.firing, "path": path, "change": versions.Modified}
	labels, texts := [2]string{"/dev/null", "/dev/null"}, [2]string{}
	if before == nil {
		event["change"] = versions.Added
	} else {
		labels[0], texts[0], event["before"] = "a/"+path, *before, *before
	}
	if after == nil {
		event["change"] = versions.Deleted
	} else {
		labels[1], texts[1], event["hash"] = "b/"+path, *after, git.BlobHash([]byte(*after)).String()
	}
	event["diff"] = udiff.Unified(labels[0], labels[1], texts[0], texts[1])
	d.emit(eventDraftChanged, event)
}
