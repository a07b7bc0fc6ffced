package remote

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/machines"
)

func bake(r *runner) error {
	var begun machines.SnapshotDetail
	if err := r.send(&begun); err != nil {
		return err
	}
	if !r.flagIsOn("no-wait") {
		return r.followBake(r.path + "/" + begun.ID + "/events")
	}
	if !r.asJSON(begun) {
		r.Out.Line(term.Plain(begun.ID))
	}
	return nil
}

func (r *runner) followBake(events string) error {
	body, err := r.client.Open(r.ctx, client.Request{Method: http.MethodGet, Path: events})
	if err != nil {
		return err
	}
	defer body.Close()
	var log strings.Builder
	var now machines.SnapshotDetail
	progress, lines := bakeView{Screen: r.Err}, bufio.NewReader(body)
	for now.Status == "" || now.Status == sandboxes.Baking {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			err = errors.New("the server hung up before the bake ended")
		}
		if data, isEvent := strings.CutPrefix(line, "data: "); isEvent && err == nil {
			now = machines.SnapshotDetail{}
			if err = value.Unmarshal([]byte(data), &now); err == nil {
				log.WriteString(now.Log)
				progress.show(now)
			}
		}
		if err != nil {
			progress.erase()
			return err
		}
	}
	now.Log = log.String()
	if !r.asJSON(now) && now.Status == sandboxes.Ready {
		r.Out.Line(term.Green("✔ "), term.Plain("Baked "+now.ID), term.Note(humanize.IBytes(uint64(now.Size))+" in "+now.EndedAt.Sub(now.CreatedAt.Time).Round(100*time.Millisecond).String()))
	}
	if now.Status != sandboxes.Ready {
		return errors.New(now.Reason)
	}
	return nil
}

// A bakeView prints the log, and on a terminal keeps a bar on the last line.
type bakeView struct {
	*term.Screen
	unfinishedLine string
	barShown       bool
}

func (v *bakeView) show(now machines.SnapshotDetail) {
	v.erase()
	v.print(now)
	if v.barShown = v.Terminal && now.Status == sandboxes.Baking && now.Done > 0; v.barShown {
		v.Write(ansi.Truncate(v.Render(append(term.Row{term.Dim("│ ")}, bar(now.Done, now.Total)...)), v.Columns()-1, "…"))
	}
}

func (v *bakeView) print(now machines.SnapshotDetail) {
	text := v.unfinishedLine + now.Log
	v.unfinishedLine = ""
	for line := range strings.Lines(text) {
		if !strings.HasSuffix(line, "\n") && now.Status == sandboxes.Baking {
			v.unfinishedLine = line
			break
		}
		line = strings.TrimRight(line, "\r\n")
		if title, isStage := strings.CutPrefix(line, machines.StepMark); isStage {
			v.Line(term.Cyan(machines.StepMark), term.Plain(title))
			continue
		}
		v.Line(term.Dim("│ "), term.Plain(ansi.Strip(line[strings.LastIndexByte(line, '\r')+1:]))) // as a terminal would leave it
	}
}

func (v *bakeView) erase() {
	if v.barShown {
		v.Write(term.EraseLine)
		v.barShown = false
	}
}

func bar(done, total int64) term.Row {
	const width = 30
	if total == 0 {
		return term.Row{term.Dim(humanize.IBytes(uint64(done)))}
	}
	filled := int(min(done, total) * width / total)
	return term.Row{term.Cyan(strings.Repeat("━", filled)), term.Dim(fmt.Sprintf("%s %s of %s", strings.Repeat("─", width-filled), humanize.IBytes(uint64(done)), humanize.IBytes(uint64(total))))}
}
