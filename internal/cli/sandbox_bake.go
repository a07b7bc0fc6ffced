package cli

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
	"github.com/archmax/archmax/internal/platform"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
)

func bake(r *remote) error {
	var begun platform.SnapshotDetail
	if err := r.send(&begun); err != nil {
		return err
	}
	if !r.on("no-wait") {
		return r.followBake(r.path + "/" + begun.ID + "/events")
	}
	if !r.asJSON(begun) {
		r.out.line(plain(begun.ID))
	}
	return nil
}

func (r *remote) followBake(events string) error {
	body, err := r.client.Open(r.ctx, client.Request{Method: http.MethodGet, Path: events})
	if err != nil {
		return err
	}
	defer body.Close()
	var log strings.Builder
	var now platform.SnapshotDetail
	view, lines := bakeView{screen: r.err}, bufio.NewReader(body)
	for now.Status == "" || now.Status == sandboxes.Baking {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			err = errors.New("the server hung up before the bake ended")
		}
		if data, isEvent := strings.CutPrefix(line, "data: "); isEvent && err == nil {
			now = platform.SnapshotDetail{}
			if err = value.Unmarshal([]byte(data), &now); err == nil {
				log.WriteString(now.Log)
				view.show(now)
			}
		}
		if err != nil {
			view.erase()
			return err
		}
	}
	now.Log = log.String()
	if !r.asJSON(now) && now.Status == sandboxes.Ready {
		r.out.line(green("✔ "), plain("Baked "+now.ID), aside(humanize.IBytes(uint64(now.Size))+" in "+now.EndedAt.Sub(now.CreatedAt.Time).Round(100*time.Millisecond).String()))
	}
	if now.Status != sandboxes.Ready {
		return errors.New(now.Reason)
	}
	return nil
}

// A bakeView prints the log, and on a terminal keeps a bar on the last line.
type bakeView struct {
	*screen
	unfinishedLine string
	barShown       bool
}

func (v *bakeView) show(now platform.SnapshotDetail) {
	v.erase()
	v.print(now)
	if v.barShown = v.terminal && now.Status == sandboxes.Baking && now.Done > 0; v.barShown {
		v.write(ansi.Truncate(v.render(append(row{dim("│ ")}, bar(now.Done, now.Total)...)), v.columns()-1, "…"))
	}
}

func (v *bakeView) print(now platform.SnapshotDetail) {
	text := v.unfinishedLine + now.Log
	v.unfinishedLine = ""
	for line := range strings.Lines(text) {
		if !strings.HasSuffix(line, "\n") && now.Status == sandboxes.Baking {
			v.unfinishedLine = line
			break
		}
		line = strings.TrimRight(line, "\r\n")
		if title, isStage := strings.CutPrefix(line, platform.StageMark); isStage {
			v.line(cyan(platform.StageMark), plain(title))
			continue
		}
		v.line(dim("│ "), plain(ansi.Strip(line[strings.LastIndexByte(line, '\r')+1:]))) // as a terminal would leave it
	}
}

func (v *bakeView) erase() {
	if v.barShown {
		v.write(eraseLine)
		v.barShown = false
	}
}

func bar(done, total int64) row {
	const width = 30
	if total == 0 {
		return row{dim(humanize.IBytes(uint64(done)))}
	}
	filled := int(min(done, total) * width / total)
	return row{cyan(strings.Repeat("━", filled)), dim(fmt.Sprintf("%s %s of %s", strings.Repeat("─", width-filled), humanize.IBytes(uint64(done)), humanize.IBytes(uint64(total))))}
}
