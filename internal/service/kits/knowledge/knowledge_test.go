package knowledge

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/document"
)

// Stored indexes hold these terms, so a change here needs a higher indexVersion.
func TestTermsKeepTheirForm(t *testing.T) {
	got := slices.Collect(terms("Refunding the CAFÉ's ﬁles, PO-311 Straße 返品は 환불은 책을 الفاتورة החשבון ΟΔΟΣ " + strings.Repeat("x", 65)))
	if want := strings.Fields("refund the cafe s file po 311 strass 返 品 返品 は 品は 환불 불은 책 책을 الفاتوره فاتوره החשבון חשבון οδοσ"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAWordIsFoundInTheFormsThatItsLanguageWritesIt(t *testing.T) {
	share := func(a, b string) bool {
		return slices.ContainsFunc(slices.Collect(terms(a)), func(term string) bool { return slices.Contains(slices.Collect(terms(b)), term) })
	}
	for _, same := range [][2]string{
		{"환불", "환불은"}, {"환불을", "환불에서는"}, {"책", "책을"}, {"나이", "나이가"}, {"정책", "환불정책의"}, {"pdf", "PDF를"}, {"30", "30일"},
		{"فاتورة", "الفاتورة"}, {"الفاتورة", "وبالفاتورة"}, {"عميل", "للعميل"}, {"التزام", "الالتزام"}, {"إرجاع", "الارجـــاع"}, {"فاتوره", "فَاتُورَة"},
		{"חשבונית", "החשבונית"}, {"הזמנה", "ההזמנה"}, {"החשבונית", "בחשבונית"}, {"ים", "והים"}, {"חשבון", "הַחֶשְׁבּוֹן"},
		{"λογαριασμός", "ΛΟΓΑΡΙΑΣΜΟΣ"}, {"προϊόντος", "ΠΡΟΪΟΝΤΟΣ"}, {"ırmak", "IRMAK"}, {"istanbul", "İSTANBUL"},
	} {
		if !share(same[0], same[1]) {
			t.Errorf("%s does not find %s", same[0], same[1])
		}
	}
	for _, other := range [][2]string{{"환불", "환경"}, {"책", "책임"}, {"الفاتورة", "العميل"}, {"ית", "בית"}, {"החשבונית", "ההזמנה"}} {
		if share(other[0], other[1]) {
			t.Errorf("%s finds %s", other[0], other[1])
		}
	}
}

func TestTextInAnotherEncodingGetsANoteThatNamesIt(t *testing.T) {
	x := Read(t.Context(), "a.csv", []byte("Kunde;Ort\r\nM\xfcller;Bonn\r\n"))
	if !strings.Contains(x.Note, "line 2 is in another encoding than UTF-8, such as Windows-1252") || x.postings["bonn"] == nil {
		t.Errorf("the note is %q", x.Note)
	}
}

func TestOnlyTheStartOfALongTextIsIndexed(t *testing.T) {
	x := Read(t.Context(), "a.txt", []byte(strings.Repeat(strings.Repeat("-", 1000)+" word\n", maxTextBytes/1000)+"last"))
	if !strings.Contains(x.Note, "Only its start") || x.postings["word"] == nil || x.postings["last"] != nil {
		t.Errorf("the note is %q", x.Note)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("# One\n\n"+strings.Repeat("é", 2000)+"\n\n# Two\r\n", false)
	f.Add("<p>One<script>two</script><td>\xff&amp;\x00", true)
	f.Fuzz(func(t *testing.T, content string, isHTML bool) {
		name := map[bool]string{true: "a.html", false: "a.md"}[isHTML]
		read, _ := document.Read(t.Context(), name, []byte(content))
		var whole, kept string
		for _, s := range read.Sections {
			whole += s.Text
		}
		for _, p := range Read(t.Context(), name, []byte(content)).passages {
			if kept += p.text; !utf8.ValidString(p.text) || strings.ContainsRune(p.text, 0) || len(p.text) > longPassage {
				t.Fatalf("no database would take the passage %q", p.text)
			}
		}
		if strings.Join(strings.Fields(whole), "") != strings.Join(strings.Fields(kept), "") {
			t.Fatalf("the passages of %q are %q", whole, kept)
		}
	})
}
