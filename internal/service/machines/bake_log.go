package machines

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/infra/sandbox"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
)

// A bakeLog collects a bake's progress and the output that has not been stored yet.
type bakeLog struct {
	mu         sync.Mutex
	at         sandboxes.BakeProgress
	start, end []byte
	size       int
	midLine    bool
}

// StepMark starts the heading of each step in a bake's log.
const StepMark = "● "

var stepTitles = map[string]string{"pull": "Fetching the image", "unpack": "Unpacking it", "clis": "Installing the CLIs", "init": "Running the init script", "save": "Saving the snapshot"}

// note adds what the bake has just reported, with a heading if a new step begins.
func (l *bakeLog) note(p sandbox.Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if title, begins := stepTitles[p.Stage]; begins && p.Stage != l.at.Stage {
		p.Output = StepMark + title + "\n" + p.Output
		if l.midLine {
			p.Output = "\n" + p.Output
		}
	}
	if p.Output != "" {
		l.midLine = !strings.HasSuffix(p.Output, "\n")
	}
	l.at = sandboxes.BakeProgress{Stage: p.Stage, Done: p.Done, Total: p.Total}
	l.size += len(p.Output)
	if l.size <= logStartBytes {
		l.start = append(l.start, p.Output...)
	} else {
		l.end = append(l.end[max(0, len(l.end)-logEndBytes):], p.Output...)
	}
}

// drain returns the progress, and the output that is new since the last call. The end of a long log is held back until
// the call with last.
func (l *bakeLog) drain(last bool) (sandboxes.BakeProgress, string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	whole := len(l.start)
	for back := 1; !last && back < utf8.UTFMax && back <= len(l.start); back++ {
		if tail := l.start[len(l.start)-back:]; !utf8.FullRune(tail) {
			whole = len(l.start) - back // the rest of the character is yet to come
		}
	}
	output := string(l.start[:whole])
	l.start = l.start[whole:]
	if last && l.size > logStartBytes+len(l.end) {
		output += "\n[The middle of the log is left out.]\n"
	}
	if last {
		output += string(l.end)
	}
	return l.at, storable(output)
}

// storable replaces invalid UTF-8 and NUL characters, which a text column cannot hold.
func storable(output string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(output, "\ufffd"), "\x00", "\ufffd")
}
