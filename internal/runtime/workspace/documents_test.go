package workspace_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

const (
	inWindows1252 = "Kunde;Ort\r\nM\xfcller;Bonn\r\n"
	inUTF16       = "\xff\xfeK\x00\xf6\x00l\x00n\x00\n\x00"
)

func TestDocumentsAreReadAndSearchedAsText(t *testing.T) {
	const page, mail = "<p>Pier <b>7</b>", "Subject: Pier\r\nContent-Transfer-Encoding: base64\r\n\r\nUGllciA3\r\n"
	f := newFixture(t, files{
		"tides.pdf": testenv.PDF("Low tide", "Pier 7"), "cut.docx": "PK", "note.eml": mail, "site.html": page, "scratchpad/attachments/sent.html": page,
	})
	f.want(`read_file {"file_path":"tides.pdf","offset":2}`, "@@ lines 3-4 of 4 @@", "--- Page 2 ---", "Pier 7")
	f.want(`read_file {"file_path":"site.html"}`, "@@ lines 1-1 of 1 @@", page)
	f.want(`grep {"pattern":"Pier 7"}`, "/note.eml:", "  3: Pier 7", "/scratchpad/attachments/sent.html:", "  1: Pier 7", "/tides.pdf:", "  4: Pier 7",
		"Note: 1 file(s) or directories could not be read.")
	f.wantError(`read_file {"file_path":"cut.docx"}`, "'cut.docx' cannot be read: it is damaged")
	for name, why := range map[string]string{"tides.pdf": "is a binary file", "cut.docx": "is a binary file", "note.eml": "is an e-mail"} {
		f.wantError(`edit_file {"file_path":"`+name+`","old_string":"P","new_string":"B"}`, why)
	}

	f.base.Raw = true
	f.want(`read_file {"file_path":"tides.pdf"}`, "--- Page 1 ---", "Low tide", "--- Page 2 ---", "Pier 7", "")
	f.want(`read_file {"file_path":"note.eml"}`, mail)
	f.want(`read_file {"file_path":"scratchpad/attachments/sent.html"}`, page)
}

func TestScannedPagesAreShownAFewAtATime(t *testing.T) {
	f := newFixture(t, files{"scan.pdf": testenv.DrawnPDF(slices.Repeat([]string{testenv.Scan}, 6)...)})
	f.want(`grep {"pattern":"Pier"}`, "No matches found for pattern 'Pier'", "Note: 1 file(s), such as /scan.pdf, have scans or pictures, which cannot be searched.")
	for _, c := range []struct {
		maxBytes     int64
		args, header string
		images       int
	}{
		{0, ``, "@@ lines 1-12 of 12 @@", 0},
		{1e6, ``, "@@ lines 1-10 of 12 | next offset 10 @@", 5},
		{1e6, `,"offset":8,"limit":2`, "@@ lines 9-10 of 12 | next offset 10 @@", 1},
	} {
		f.base.MaxImageBytes = c.maxBytes
		result, err := f.call(`read_file {"file_path":"scan.pdf"` + c.args + `}`)
		if err != nil || !strings.HasPrefix(result.Text, c.header) || len(result.Images) != c.images {
			t.Errorf("%+v: got %+v, %v", c, result, err)
		}
		for _, path := range result.Images {
			_, err := f.Image(path, c.maxBytes)
			must(t, err)
		}
	}
}

func TestOtherEncodingsAreReadRightlyOrNamed(t *testing.T) {
	f := newFixture(t, files{"a.csv": inWindows1252, "b.csv": inUTF16, "c.csv": inUTF16[2:]})
	f.want(`read_file {"file_path":"b.csv"}`, "@@ lines 1-1 of 1 @@", "Köln")
	f.wantError(`read_file {"file_path":"a.csv","offset":1}`, "is in another encoding than UTF-8, as line 2 shows")
	f.want(`read_file {"file_path":"a.csv","offset":1,"encoding":"Windows-1252"}`, "@@ lines 2-2 of 2 @@", "Müller;Bonn\r")
	f.wantError(`read_file {"file_path":"a.csv","encoding":"western"}`, "'western' is not a known encoding")
	f.wantError(`read_file {"file_path":"c.csv"}`, "If it is UTF-16")
	f.want(`read_file {"file_path":"c.csv","encoding":"utf-16le"}`, "@@ lines 1-1 of 1 @@", "Köln")
	if got := f.run(`grep {"pattern":"ö"}`); !strings.HasPrefix(got, "/b.csv:\n  1: Köln\nNote: 1 file(s), such as /a.csv, are in another encoding") {
		t.Errorf("got %q", got)
	}
	f.base.Raw = true
	f.wantError(`read_file {"file_path":"a.csv"}`, "another encoding")
}

func TestAChangeNeverMixesEncodings(t *testing.T) {
	const inShiftJIS = "\x83A A"
	f := newFixture(t, files{"a.csv": inWindows1252, "b.csv": inUTF16, "c.csv": inShiftJIS})
	for _, call := range []string{
		`edit_file {"file_path":"a.csv","old_string":"Bonn","new_string":"Köln"}`,
		`edit_file {"file_path":"a.csv","old_string":"Müller","new_string":"Miller"}`,
		`edit_file {"file_path":"b.csv","old_string":"K","new_string":"C"}`,
		`edit_file {"file_path":"c.csv","old_string":"A","new_string":"B","replace_all":true}`,
		`append_file {"file_path":"a.csv","content":"Köln"}`,
		`append_file {"file_path":"b.csv","content":"Bonn"}`,
	} {
		f.wantError(call, "is in another encoding than UTF-8")
	}
	f.succeeds(`edit_file {"file_path":"a.csv","old_string":"Bonn","new_string":"Ulm"}`)
	f.succeeds(`append_file {"file_path":"a.csv","content":"End"}`)
	f.wantStored(files{"a.csv": "Kunde;Ort\r\nM\xfcller;Ulm\r\nEnd", "b.csv": inUTF16, "c.csv": inShiftJIS})
}

func TestAnAttachmentIsNamedAsAModelTypesIt(t *testing.T) {
	path, err := newFixture(t, nil).Attach("\u200eBu\u0308ro\u2019s 1.05\u202fPM.txt", strings.NewReader(""))
	if path != "scratchpad/attachments/Büro's 1.05 PM.txt" {
		t.Errorf("got %q, %v", path, err)
	}
}
