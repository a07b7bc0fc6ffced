package document

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/testenv"
)

// wordFile packs the XML of a body. It is stored without compression unless method says otherwise.
func wordFile(t testing.TB, body string, method uint16) string {
	t.Helper()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, part := range map[string]string{
		"_rels/.rels": `<Relationships><Relationship Type="officeDocument" Target="body.xml"/></Relationships>`,
		"body.xml":    "<document>" + body + "</document>",
	} {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		must(t, err)
		_, err = entry.Write([]byte(part))
		must(t, err)
	}
	must(t, archive.Close())
	return file.String()
}

func wantFailure(t *testing.T, name, content string, want error) {
	t.Helper()
	if _, err := Read(t.Context(), name, []byte(content)); err == nil || err.Error() != want.Error() {
		t.Errorf("%s: got %v, want %v", name, err, want)
	}
}

func TestAFileThatCannotBeReadSaysWhy(t *testing.T) {
	bomb := wordFile(t, strings.Repeat(" ", smallUnpackedBytes), zip.Deflate)
	for _, name := range []string{"bomb.docx", "bomb.xlsx", "bomb.pptx"} {
		wantFailure(t, name, bomb, errUnpacksTooLarge)
	}
	for _, name := range []string{"invoice.pdf", "invoice.docx", "orders.xlsx", "review.pptx"} {
		whole := sample(t, name)
		wantFailure(t, name, whole[:len(whole)/2], errDamaged)
		wantFailure(t, name, "", errEmpty)
	}
	wantFailure(t, "flipped.docx", strings.Replace(wordFile(t, "<t>1840</t>", zip.Store), "1840", "1940", 1), errDamaged)
	wantFailure(t, "deep.docx", wordFile(t, strings.Repeat("<p>", 20_000)+strings.Repeat("</p>", 20_000), zip.Store), errDamaged)
	wantFailure(t, "workbook.docx", sample(t, "orders.xlsx"), errDamaged)
	wantFailure(t, "own-child.pdf", strings.Replace(testenv.PDF("Words."), "/Kids[4 0 R", "/Kids[2 0 R", 1), errDamaged)
	wantFailure(t, "password.pdf", sample(t, "password.pdf"), errPassword)
	wantFailure(t, "password.xlsx", sample(t, "password.xlsx"), errPassword)
	wantFailure(t, "core.txt", "a\x00", errNotText)
	wantFailure(t, "huge.pdf", string(make([]byte, MaxBytes+1)), errTooLarge)
}

func TestAWorkerIsStoppedAtItsLimitsAndReplaced(t *testing.T) {
	large, usualTime, usualMemory := strings.Repeat("<p>x", 1<<20), readTime, maxMemory
	maxMemory = 32 << 20
	wantFailure(t, "hungry.html", large, errTooHungry)
	maxMemory, readTime = usualMemory, time.Millisecond
	wantFailure(t, "slow.html", large, errTooSlow)
	readTime = usualTime

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Read(ctx, "unwanted.html", []byte(large)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a cancelled read gave %v", err)
	}
	wantLines(t, read(t, "next.html", "Still served."), "Still served.")
}

func TestAWorkerServesManyDocumentsAndMayEndWhileIdle(t *testing.T) {
	workerAfter := func(text string) *process {
		wantLines(t, read(t, "a.html", text), text)
		p := takeIdle()
		p.release()
		return p
	}
	first := workerAfter(t.TempDir())
	if workerAfter(t.TempDir()) != first {
		t.Error("the second document got another worker")
	}
	first.stop()
	workerAfter(t.TempDir())
}

func TestOnlyWholeLinesOfATooLongTextAreKept(t *testing.T) {
	c := collector{bytes: maxTextBytes - 10}
	if err := c.add(Section{Text: "one\ntwo\nthree\n"}); !errors.Is(err, errTextFull) || c.Sections[0].Text != "one\ntwo" {
		t.Errorf("got %+v, %v", c.Sections, err)
	}
}

func FuzzConvert(f *testing.F) {
	f.Add(`<p><pPr><numPr><numId val="1"/></numPr></pPr><r><t>a</t></r></p><tbl><tr><tc><tcPr><gridSpan val="-1"/></tcPr></tc></tr></tbl>`)
	f.Add("<table><tr><td rowspan=9 colspan=999999>\xff\x00<pre>a")
	f.Add(mailOf("A", "\r\nText", attached("a.html", "text/html", "<p>b")))
	f.Fuzz(func(t *testing.T, content string) {
		for format, file := range map[Format]string{HTML: content, Mail: content, Word: wordFile(t, content, zip.Store)} {
			d, _ := convert(format, []byte(file))
			if text := d.String(); !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
				t.Fatalf("format %d gave %q", format, text)
			}
		}
	})
}

// BenchmarkPages goes through the worker and past the cache. The time for a page should not grow with their number.
func BenchmarkPages(b *testing.B) {
	const line = "Invoice 2207 is for forty boxes of paper, which were sent to the office"
	for _, pages := range []int{10, 100, 1000} {
		pdf := testenv.DrawnPDF(slices.Repeat([]string{"BT /F 10 Tf 14 TL 72 740 Td " + strings.Repeat("("+line+") ' ", 40) + "ET"}, pages)...)
		word := wordFile(b, strings.Repeat("<p><r><t>"+line+"</t></r></p>", 40*pages), zip.Store)
		for name, r := range map[string]request{"pdf": {Format: PDF, Content: []byte(pdf)}, "docx": {Format: Word, Content: []byte(word)}} {
			b.Run(fmt.Sprint(name, "/", pages), func(b *testing.B) {
				_, err := ask(b.Context(), r) // The first one may start a worker.
				for err == nil && b.Loop() {
					_, err = ask(b.Context(), r)
				}
				must(b, err)
				b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*pages), "ms/page")
			})
		}
	}
}
