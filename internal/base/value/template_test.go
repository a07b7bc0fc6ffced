package value

import (
	"fmt"
	"strings"
	"testing"
)

func TestFill(t *testing.T) {
	variables := parse(t, `{"name":"${{size}}","size":1.50,"bin":{"open":true,"parts":[]}}`).(map[string]any)
	for text, want := range map[string]string{
		"plain $ {{size}}":              "plain $ {{size}}",
		"${{size}} and ${{ bin.open }}": "1.50 and true",
		"${{name}}":                     "${{size}}",
		"$${{size}} is ${{size}}":       "${{size}} is 1.50",
		"$${{Not a path}}":              "${{Not a path}}",
		"${{size":                       "${{size",
		"${{Size}}":                     "error: ${{Size}} is not a valid reference",
		"${{lid}}":                      "error: ${{lid}} refers to 'lid', which is not set",
		"${{bin.lid}}":                  "error: ${{bin.lid}} leads to nothing inside 'bin'",
		"${{bin.parts}}":                "error: ${{bin.parts}} is a list",
	} {
		template, err := ParseTemplate(text)
		got := ""
		if err == nil {
			got, err = template.Fill(func(path Path) (string, error) { return path.ResolveText(variables) })
		}
		if err != nil {
			got = "error: " + err.Error()
		}
		if !strings.HasPrefix(got, want) || err == nil && got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestSoleAndReferences(t *testing.T) {
	for text, want := range map[string]string{
		"${{a.b}}":     "true [a.b]",
		" ${{a}}":      "false [a]",
		"${{a}}!":      "false [a]",
		"${{b}}${{a}}": "false [b a]",
		"$${{a}}":      "false []",
	} {
		template, err := ParseTemplate(text)
		_, sole := template.Sole()
		if got := fmt.Sprint(sole, template.References()); got != want || err != nil {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
}

func FuzzParseTemplate(f *testing.F) {
	for _, seed := range []string{"a ${{b.0}} $${{c}} $$${{d}}", "${{${{a}}}}", "${{ a }"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		template, err := ParseTemplate(text)
		if err != nil {
			return
		}
		asked := 0
		filled, _ := template.Fill(func(path Path) (string, error) {
			asked++
			return "${{" + path.String() + "}}", nil
		})
		// Only an escape's $ and the space inside a reference may be lost.
		bare := func(text string) string { return strings.Join(strings.Fields(strings.ReplaceAll(text, "$", " ")), "") }
		if asked != len(template.References()) || bare(filled) != bare(text) {
			t.Fatalf("filled %d of %q to get %q", asked, template.References(), filled)
		}
	})
}
