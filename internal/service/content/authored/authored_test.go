package authored

import (
	"reflect"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/service/names"
)

func TestAPromptAsPeopleSaveIt(t *testing.T) {
	const clean = "---\ndescription: Pays\nteam: a\n---\nBe kind.\n"
	for _, file := range []string{clean, "\ufeff" + clean, "\n" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "---", "--- ")} {
		p := ParsePrompt([]byte(file))
		if description, err := p.Description(); err != nil || description != "Pays" || p.Document() != "Be kind.\n" {
			t.Errorf("%q gives %q and %q: %v", file, description, p.Document(), err)
		}
		p.SetDocument("Be brief.\n")
		err := p.SetDescription("Bills")
		if want := strings.NewReplacer("\ufeff", "", "kind", "brief", "Pays", "Bills").Replace(file); err != nil || string(p.Text()) != want {
			t.Errorf("got %q, want %q: %v", p.Text(), want, err)
		}
	}
}

func TestTheFrontmatterComesAndGoesWithTheDescription(t *testing.T) {
	p := ParsePrompt([]byte("Be kind."))
	for _, step := range [][2]string{{"Pays", "---\ndescription: Pays\n---\nBe kind."}, {"", "Be kind."}} {
		if err := p.SetDescription(step[0]); err != nil || string(p.Text()) != step[1] {
			t.Errorf("got %q: %v", p.Text(), err)
		}
	}
	if flow := ParsePrompt([]byte("---\n{team: a, description: b}\n---\n")); flow.SetDescription("c") == nil {
		t.Errorf("team is lost in %q", flow.Text())
	}
}

func FuzzPrompt(f *testing.F) {
	f.Add("---\na: 1\ndescription: |\n  x\n---\nBody", "---\nlooks: like frontmatter\n---\n", "two\n---\nlines")
	f.Add("Body", "---\n---", "")
	f.Add("---\r\n---", "x", "yes")
	f.Fuzz(func(t *testing.T, file, document, description string) {
		document = textfile.Text([]byte(document))
		description, err := names.Text("description", textfile.Text([]byte(description)), MaxDescription)
		p := ParsePrompt([]byte(file))
		if p.SetDocument(document); err != nil || strings.HasPrefix(document, "\ufeff") || p.SetDescription(description) != nil {
			return
		}
		saved := ParsePrompt(p.Text())
		if got, err := saved.Description(); err != nil || got != description || saved.Document() != document {
			t.Errorf("%q reads as %q and %q: %v", p.Text(), got, saved.Document(), err)
		}
	})
}

func FuzzSettings(f *testing.F) {
	for _, name := range []string{"Billing", "yes", "1.0", "null", "a: b #c", `"q"`, "0o7", "1e3"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ParseSettings(text)
		ParseMount("m", text)
		name, err := names.Name("agent", textfile.Text([]byte(text)))
		want := Settings{name, name, name, Models{Model{name, name}, []Model{{name, name}}}}
		if got, findings := ParseSettings(string(want.Text())); err == nil && (!reflect.DeepEqual(got, want) || len(findings) > 0) {
			t.Errorf("%s reads as %v: %v", want.Text(), got, findings)
		}
	})
}
