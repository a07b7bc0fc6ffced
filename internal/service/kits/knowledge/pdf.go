package knowledge

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/ledongthuc/pdf"

	"github.com/archmax/archmax/internal/base/self"
)

// A PDF can make its reader loop, recurse or inflate without end, so the reader is a process of its own.
const (
	readerFlag   = "--archmax-pdf-reader"
	readerTime   = time.Minute
	readerMemory = 1 << 30
	pageBreak    = "\f"
)

func init() {
	if len(os.Args) == 2 && os.Args[1] == readerFlag {
		go watchReader()
		if printPDF() != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
}

func readPDF(ctx context.Context, content []byte) (pages []section, err error) {
	program, err := self.Path()
	if err != nil {
		return nil, err
	}
	reader := exec.CommandContext(ctx, program, readerFlag)
	reader.Env, reader.Stdin = []string{}, bytes.NewReader(content)
	text, err := reader.Output()
	if err != nil {
		return nil, errors.New("it is damaged, has a password, or could not be read in a minute and 1 GiB")
	}
	for page := range strings.SplitSeq(string(text), pageBreak) {
		pages = append(pages, section{text: tidyLines(page), page: len(pages) + 1})
	}
	return pages, nil
}

func watchReader() {
	var memory runtime.MemStats
	for start := time.Now(); time.Since(start) < readerTime && memory.Sys < readerMemory; runtime.ReadMemStats(&memory) {
		time.Sleep(20 * time.Millisecond)
	}
	os.Exit(1)
}

func printPDF() error {
	debug.SetMaxStack(64 << 20)
	out := os.Stdout
	os.Stdout = os.Stderr // the library prints remarks
	content, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	document, err := pdf.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return err
	}
	for number, size := 1, 0; number <= document.NumPage() && size <= maxTextBytes; number++ {
		text := strings.ReplaceAll(layOut(document.Page(number).Content().Text), pageBreak, "\n")
		size += len(text)
		if _, err := out.WriteString(text + pageBreak); err != nil {
			return err
		}
	}
	return nil
}

// layOut finds the spaces and the line ends, which a PDF shows only by where it puts its letters.
func layOut(letters []pdf.Text) string {
	var text strings.Builder
	for i, letter := range letters {
		switch before, size := letters[max(0, i-1)], math.Abs(letter.FontSize); {
		case math.Abs(letter.Y-before.Y) > size/2:
			text.WriteByte('\n')
		case before.W > 0 && letter.X-(before.X+before.W) > size/7:
			text.WriteByte(' ')
		}
		text.WriteString(letter.S)
	}
	return text.String()
}
