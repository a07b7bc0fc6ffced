package payload

import (
	"errors"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
)

const xmlType = "application/xml"

// A want that is not JSON is a part of the refusal.
var bodies = []struct{ mediaType, charset, body, want string }{
	{"application/json", "", "\uFEFF{\"a\": 1.50}\r\n", `{"a":1.50}`},
	{"application/json", "iso-8859-1", `{"a": "ü"}`, `{"a":"ü"}`},
	{"application/json", "iso-8859-1", "{\"a\": \"\xfc\"}", `{"a":"ü"}`},
	{"application/json", "", "\xff\xfe[\x001\x00]\x00", `[1]`},
	{"application/json", "", "{\"a\": \"\xfc\"}", "not UTF-8"},
	{"", "", "null", "not JSON"},
	{"", "", " ", `{}`},
	{formType, "", `{"a": 1}`, `{"a":1}`},
	{"text/plain", "", `{"a": 1}`, `{"a":1}`},

	{"text/plain", "", "[ALERT] disk full", `{"text":"[ALERT] disk full"}`},
	{"text/csv", "Windows-1252", "M\xfcller;\x80", `{"text":"Müller;€"}`},
	{"text/plain", "klingon", "x", "charset is not known"},

	{formType, "", "a=1&a=2&b=%C3%BC+x\n", `{"a":["1","2"],"b":"ü x"}`},
	{formType, "shift_jis", "%96%BC=%93%FA", `{"名":"日"}`},
	{formType, "", "charset=windows-1252&a=J%FCrgen", `{"a":"Jürgen","charset":"windows-1252"}`},
	{formType, "", "charset=any&a=%C3%BC", `{"a":"ü","charset":"any"}`},
	{formType, "", "a=J%FCrgen", "not UTF-8"},
	{formType, "", "a=100%", "must be escaped"},

	{"application/soap+xml", "", `<?xml version="1.0"?><s:order xmlns:s="urn:s" id="7"> <item>a &amp; b</item><item n="2"><![CDATA[c]]></item><note/></s:order>`,
		`{"order":{"@id":"7","item":["a & b",{"#text":"c","@n":"2"}],"note":""}}`},
	{xmlType, "", "<?xml version='1.0' encoding='ISO-8859-1'?><a>\xfc</a>", `{"a":"ü"}`},
	{xmlType, "utf-8", "<?xml version='1.0' encoding='ISO-8859-1'?><a>ü</a>", `{"a":"ü"}`},
	{xmlType, "", "\xff\xfe<\x00a\x00/\x00>\x00", `{"a":""}`},
	{xmlType, "", "<a>\n<b></a>", "on line 2"},
	{xmlType, "", "<a>", "not well-formed"},
	{xmlType, "", "words", "not well-formed"},
	{xmlType, "", `<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>`, "not well-formed"},
	{xmlType, "", strings.Repeat("<a>", maxXMLDepth+1), "nested 48 deep"},
}

func TestBodies(t *testing.T) {
	for _, c := range bodies {
		got, _, err := Decode([]byte(c.body), c.mediaType, c.charset)
		var want any
		if value.Unmarshal([]byte(c.want), &want) != nil {
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%.80q: got %v, want %q", c.body, err, c.want)
			}
		} else if err != nil || !value.Equal(got, want) {
			t.Errorf("%.80q: got %s and %v, want %s", c.body, value.JSON(got), err, c.want)
		}
	}
}

func TestXMLHasALimitOfItems(t *testing.T) {
	if _, _, err := Decode([]byte("<a>"+strings.Repeat("<b/>", maxXMLItems)+"</a>"), xmlType, ""); err == nil || !strings.Contains(err.Error(), "50000 elements") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range bodies {
		f.Add(c.mediaType, c.charset, []byte(c.body))
	}
	f.Fuzz(func(t *testing.T, mediaType, charset string, body []byte) {
		got, _, err := Decode(body, mediaType, charset)
		if _, told := errors.AsType[*problem.Problem](err); err != nil && !told || err == nil && got == nil {
			t.Errorf("got %v and %v", got, err)
		}
	})
}
