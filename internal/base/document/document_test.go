package document

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/unicode/norm"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/testenv"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample loads a file that testdata/make.sh has made.
func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(data)
}

func read(t *testing.T, name, content string) Document {
	t.Helper()
	d, err := Read(t.Context(), name, []byte(content))
	must(t, err)
	return d
}

func wantLines(t *testing.T, d Document, lines ...string) {
	t.Helper()
	if got, want := d.String(), strings.Join(lines, "\n")+"\n"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTheWordsAreThoseThatPdftotextAndLibreOfficeGive(t *testing.T) {
	for _, name := range []string{"invoice.pdf", "report.pdf", "invoice.docx", "orders.xlsx", "review.pptx"} {
		var got []string
		for _, section := range read(t, name, sample(t, name)).Sections {
			text, _, _ := strings.Cut(section.Text, "Notes: ") // They are not printed on the slide.
			got = append(got, strings.Fields(text)...)
		}
		want := strings.Fields(norm.NFC.String(textfile.Decode([]byte(sample(t, name+".txt")))))
		if name == "report.pdf" { // pdftotext gives the table at its end column by column.
			table := slices.Index(want, "Invoice")
			slices.Sort(want[table:])
			slices.Sort(got[min(table, len(got)):])
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}
}

func TestPagesSheetsAndCellsStayApart(t *testing.T) {
	wantLines(t, read(t, "a.XLSX", sample(t, "orders.xlsx")), "--- Sheet Orders ---", "Open orders", "", "Code\tTown\tDue\tTax\tAmount",
		"00311\tKöln\t01.02.2026\t7.5%\t1,840.01 €", "00007\t\t\t\t-75.50 €", "--- Sheet Totals ---", "Sum\t1,764.61 €", "0.3\t4006381333931")
	wantLines(t, read(t, "a.pptx", sample(t, "review.pptx")), "--- Slide 1 ---", "Quarterly review", "Sales rose", "Costs fell", "Notes: Thank the team",
		"--- Slide 2 ---", "Region\tOrders", "North\t42")
	table := "Item\tDebit\tCredit\nCopy paper\t1,840.00 €\nReturned toner\t\t75.50 €\nDiscount\t\t12.00 €\n"
	if text := read(t, "a.docx", sample(t, "invoice.docx")).String(); !strings.Contains(text, table) {
		t.Errorf("got\n%s", text)
	}

	pages := read(t, "a.pdf", sample(t, "invoice.pdf")).Sections
	column := func(cell string) int {
		before, _, _ := strings.Cut(pages[0].Text, cell)
		return len(before) - strings.LastIndex(before, "\n")
	}
	if len(pages) != 2 || pages[1].Page != 2 || column("1,840.00") != column("Debit") || column("75.50") != column("Credit") {
		t.Errorf("got %+v", pages)
	}
}

func TestWordShowsTheTextWithItsChangesAccepted(t *testing.T) {
	wantLines(t, read(t, "a.docx", sample(t, "draft.docx")), "The price is 750 euros. [footnote 2]", "", "Sign here",
		"--- Header ---", "Draft contract", "--- Footer ---", "Account 4711", "--- Footnotes ---", "[footnote 2] Without tax", "--- Comments ---", "Legal: Agreed")
}

func TestAWorkbookThatAProgramWrote(t *testing.T) {
	book := excelize.NewFile()
	shortDate, err := book.NewStyle(&excelize.Style{NumFmt: 14})
	must(t, err)
	must(t, book.SetSheetRow("Sheet1", "A1", &[]any{46054, 20, "two\nlines"}))
	must(t, book.SetCellStyle("Sheet1", "A1", "A1", shortDate))
	must(t, book.SetCellFormula("Sheet1", "A2", "B1*2"))
	must(t, book.SetCellFormula("Sheet1", "B2", "OURMACRO(B1)"))
	must(t, book.SetCellValue("Sheet1", "C2", 7)) // a stored result stands
	must(t, book.SetCellFormula("Sheet1", "C2", "B1*3"))
	must(t, book.SetCellValue("Sheet1", "A3", "paid"))
	must(t, book.SetRowVisible("Sheet1", 3, false))
	_, err = book.NewSheet("Rates")
	must(t, err)
	must(t, book.SetSheetVisible("Rates", false))
	file, err := book.WriteToBuffer()
	must(t, err)
	wantLines(t, read(t, "a.xlsx", file.String()), "--- Sheet Sheet1 ---", "2026-02-01\t20\ttwo lines", "40\t=OURMACRO(B1)\t7", "paid\t[hidden row]", "--- Sheet Rates (hidden) ---")
}

func TestAPDFReadsAsItLooksHoweverItIsDrawn(t *testing.T) {
	at := func(x, y int, text string) string { return fmt.Sprintf("BT /F 12 Tf %d %d Td (%s) Tj ET ", x, y, text) }
	byColumn := at(50, 400, "Invoice") + at(50, 386, "Total") + at(200, 400, "2207") + at(200, 386, "1840.00")
	field := strings.Replace(testenv.DrawnPDF(at(50, 400, "Invoice")), "/Contents", "/Annots[<</Subtype/Widget/FT/Tx/F 4/Rect[200 398 300 412]/AP<</N 9 0 R>>>>]/Contents", 1)
	field = strings.Replace(field, "xref\n", "9 0 obj\n<</Subtype/Form/BBox[0 0 100 14]/Resources<</Font<</F 3 0 R>>>>/Length 33>>\nstream\n"+at(0, 2, "2207")+"\nendstream\nendobj\nxref\n", 1)
	for name, c := range map[string]struct{ file, want string }{
		"column by column": {testenv.DrawnPDF(byColumn), "Invoice 2207|Total 1840.00"},
		"turned left":      {testenv.DrawnPDF("0 1 -1 0 600 0 cm " + byColumn), "Invoice 2207|Total 1840.00"},
		"turned right":     {testenv.DrawnPDF("0 -1 1 0 0 700 cm " + byColumn), "Invoice 2207|Total 1840.00"},
		"a raised digit":   {testenv.DrawnPDF("BT /F 12 Tf 50 400 Td (Invoice 2207) Tj /F 8 Tf 4 Ts (1) Tj ET"), "Invoice 2207^1"},
		"smaller digits":   {testenv.DrawnPDF("BT /F 12 Tf 50 400 Td (Invoice 22) Tj /F 8 Tf (07) Tj ET"), "Invoice 2207"},
		"a form's field":   {field, "Invoice 2207"},
		"hyphens":          {testenv.DrawnPDF(at(50, 400, "For order PO-") + at(50, 386, "311 we en-") + at(50, 372, "close it")), "For order PO-311|we enclose|it"},
	} {
		var lines []string
		for line := range strings.Lines(read(t, "a.pdf", c.file).Sections[0].Text) {
			lines = append(lines, oneLine(line))
		}
		if got := strings.Join(lines, "|"); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// wantScan renders a page that is drawn as testenv.Scan.
func wantScan(t *testing.T, name, file string, picture *Picture) {
	t.Helper()
	if picture == nil {
		t.Fatal("the scan has no picture")
	}
	data, err := Render(t.Context(), name, []byte(file), *picture)
	must(t, err)
	page, err := jpeg.Decode(bytes.NewReader(data))
	must(t, err)
	ink, _, _, _ := page.At(700, 1500).RGBA()
	paper, _, _, _ := page.At(700, 100).RGBA()
	if page.Bounds().Dy() != pagePixels || ink > 0x8000 || paper < 0xF000 {
		t.Errorf("the page is %v, with the ink %x and the paper %x", page.Bounds(), ink, paper)
	}
}

func TestScannedPagesBecomePictures(t *testing.T) {
	const stamp = " BT /F 9 Tf 20 770 Td (Fax page 1) Tj ET"
	file := testenv.DrawnPDF(stamp, "", testenv.Scan, testenv.Scan+stamp)
	pages := read(t, "a.pdf", file).Sections
	if pages[0].Picture != nil || pages[1].Picture != nil || pages[3].Picture == nil || pages[3].Text != "Fax page 1" {
		t.Errorf("got %+v", pages)
	}
	wantScan(t, "a.pdf", file, pages[2].Picture)
}

func TestHTML(t *testing.T) {
	wantLines(t, read(t, "a.html", `<style>p{}</style><p hidden>no<p>A <b>bi</b>cycle<br>for&nbsp;Z`+"\xfc"+`rich<script>no()</script><div style="Display: none">no</div>
		<table><tr><td><table><tr><th rowspan=2>Item<th colspan=2>Sum<th>Tax<tr><td><p>net</p><p>only</p><td><td>7%</table><td>Margin</table><pre>a  b`+"\nc</pre>"),
		"A bicycle", "for Zürich", "Item\tSum\t\tTax", "\tnet only\t\t7%", "Margin", "a  b", "c")
	wantLines(t, read(t, "a.html", "<!--"+strings.Repeat(" ", 2000)+"-->Zürich"), "Zürich")
}

func TestRaisedAndStruckDigitsJoinNoNumber(t *testing.T) {
	want := []string{"Pay 1200^12 by the 1st", "~~100~~80 EUR", "~~Free delivery~~"}
	wantLines(t, read(t, "a.html", `<p>Pay 1200<sup>1</sup><sup>2</sup> by the 1<sup>st</sup><p><del>100</del>80 EUR
		<div style="text-decoration: line-through"> <p>Free <b>delivery</b></p> </div>`), want...)
	for raised, struck := range map[string]string{
		`<rPr><vertAlign val="superscript"/></rPr>`: `<rPr><strike/></rPr>`,      // Word
		`<rPr baseline="30000"/>`:                   `<rPr strike="sngStrike"/>`, // PowerPoint
	} {
		run := func(settings, text string) string { return "<r>" + settings + "<t>" + text + "</t></r>" }
		body := "<p>" + run("", "Pay 1200") + run(raised, "1") + run(raised, "2") + run("", " by the 1") + run(raised, "st") + "</p><p>" +
			run(struck, "100") + run(`<rPr strike="noStrike" baseline="0"><strike val="0"/></rPr>`, "80 EUR") + "</p><p>" + run(struck, "Free ") + run(struck, "delivery") + "</p>"
		wantLines(t, read(t, "a.docx", wordFile(t, body, zip.Store)), want...)
	}
}

func mailOf(subject string, parts ...string) string {
	boundary := "--" + fmt.Sprint("b", len(strings.Join(parts, "")))
	return "From: =?iso-8859-1?Q?B=FCro?= <office@example.com>\r\nSubject: " + subject + "\r\nMIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=" + boundary[2:] +
		"\r\n\r\n" + boundary + "\r\n" + strings.Join(parts, "\r\n"+boundary+"\r\n") + "\r\n" + boundary + "--\r\n"
}

func attached(name, mediaType, content string) string {
	return fmt.Sprintf("Content-Type: %s\r\nContent-Disposition: attachment; filename=%s\r\nContent-Transfer-Encoding: base64\r\n\r\n%s",
		mediaType, name, base64.StdEncoding.EncodeToString([]byte(content)))
}

func TestAnEmailShowsOneOfItsAlternatives(t *testing.T) {
	both := mailOf("Sum", "Content-Type: text/plain\r\n\r\nPay 9", "Content-Type: text/html; charset=iso-8859-1\r\n\r\n<p>Pay 5 to K\xf6ln")
	wantLines(t, read(t, "a.eml", strings.Replace(both, "mixed", "alternative", 1)), "From: Büro <office@example.com>", "Subject: Sum", "", "Pay 5 to Köln")
}

func TestAnEmailHasItsAttachments(t *testing.T) {
	const anyType = "application/octet-stream"
	forwarded := mailOf("Scan", "Content-Type: text/html\r\n\r\n<p>See <b>this</b>", attached("scan.pdf", anyType, testenv.DrawnPDF(testenv.Scan)))
	file := mailOf("Invoice", "Content-Type: text/plain; charset=windows-1252\r\nContent-Disposition: inline\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\nPlease pay 5 =80.",
		attached("a.pdf", anyType, testenv.PDF("Invoice 2207")), attached("b.pdf", anyType, sample(t, "password.pdf")),
		attached("c.csv", "text/csv; charset=iso-8859-1", "K\xf6ln;5\r\n"), "Content-Type: message/rfc822\r\n\r\n"+forwarded, attached("d.png", "image/png", "pixels"))
	mail := read(t, "a.eml", file)
	wantLines(t, mail, "From: Büro <office@example.com>", "Subject: Invoice", "", "Please pay 5 €.",
		"--- Attachment a.pdf, Page 1 ---", "Invoice 2207",
		"--- Attachment b.pdf ---", "[it cannot be read: it has a password, so a copy without one is needed]",
		"--- Attachment c.csv ---", "Köln;5",
		"--- Attachment message/rfc822 ---", "From: Büro <office@example.com>", "Subject: Scan", "", "See this",
		"--- Attachment message/rfc822, Attachment scan.pdf, Page 1 ---", "[this page is a scan or a picture, and the words in that are not stored as text]",
		"--- Attachment d.png ---", "[it is a picture]")
	wantScan(t, "a.eml", file, mail.Sections[5].Picture)
	if photo, err := Render(t.Context(), "a.eml", []byte(file), *mail.Sections[6].Picture); string(photo) != "pixels" {
		t.Errorf("the picture is %q, %v", photo, err)
	}
}
