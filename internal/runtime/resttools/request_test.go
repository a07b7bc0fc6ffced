package resttools

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/spec/connection"
)

func TestParameterStyles(t *testing.T) {
	values := []string{`"a b"`, `["a","b,c"]`, `{"G":2,"R":1}`}
	for parameter, want := range map[string][3]string{
		"in: path":                                     {"/a%20b", "/a,b%2Cc", "/G,2,R,1"},
		"in: path, explode: true":                      {"/a%20b", "/a,b%2Cc", "/G=2,R=1"},
		"in: path, style: label":                       {"/.a%20b", "/.a,b%2Cc", "/.G,2,R,1"},
		"in: path, style: label, explode: true":        {"/.a%20b", "/.a.b%2Cc", "/.G=2.R=1"},
		"in: path, style: matrix":                      {"/;c=a%20b", "/;c=a,b%2Cc", "/;c=G,2,R,1"},
		"in: path, style: matrix, explode: true":       {"/;c=a%20b", "/;c=a;c=b%2Cc", "/;G=2;R=1"},
		"in: query":                                    {"/?c=a%20b", "/?c=a&c=b%2Cc", "/?G=2&R=1"},
		"in: query, explode: false":                    {"/?c=a%20b", "/?c=a,b%2Cc", "/?c=G,2,R,1"},
		"in: query, style: pipeDelimited":              {"/?c=a%20b", "/?c=a%7Cb%2Cc", "/?c=G%7C2%7CR%7C1"},
		"in: query, style: spaceDelimited":             {"/?c=a%20b", "/?c=a%20b%2Cc", "/?c=G%202%20R%201"},
		"in: query, style: deepObject":                 {"/?c=a%20b", "/?c%5B0%5D=a&c%5B1%5D=b%2Cc", "/?c%5BG%5D=2&c%5BR%5D=1"},
		"in: query, content: { application/json: {} }": {"/?c=%22a%20b%22", "/?c=%5B%22a%22%2C%22b%2Cc%22%5D", "/?c=%7B%22G%22%3A2%2C%22R%22%3A1%7D"},
	} {
		path := map[bool]string{true: "/{c}", false: "/"}[strings.Contains(parameter, "path")]
		s := newShop(t, fmt.Sprintf(`{ "%s": { get: { operationId: paint, parameters: [{ name: c, %s }] } } }`, path, parameter), "")
		for i, value := range values {
			s.has(s.sent("paint", `{"c":`+value+`}`), "GET /v2"+want[i]+"\n")
		}
	}
}

func TestArgumentsStayInTheirPlace(t *testing.T) {
	s := newShop(t, `{ "/orders/{id}/lines": { post: { operationId: add, parameters: [
    { name: id, in: query, schema: { type: integer } }, { name: "page[size]", in: query }, { name: filter, in: query, schema: { type: object } },
    { name: X-Note, in: header }, { name: Host, in: header }, { name: Idempotency-Key, in: header, required: true }, { name: X-Key, in: header, required: true } ],
    requestBody: { content: { application/json: { schema: { type: object, required: [amount], properties: { amount: { type: number, maximum: 100 } } } } } } } } }`, "header: X-Key")
	for args, phrases := range map[string][]string{
		`{"id":"a/b?c#d:e"}`: {"POST /v2/orders/a%2Fb%3Fc%23d%3Ae/lines\n", "Idempotency-Key: k-1\n", "X-Key: " + testSecret, "!Authorization"},
		`{"id":9007199254740993,"id_query":2,"page_size":5,"X-Note":null}`: {"/orders/9007199254740993/lines?id=2&page%5Bsize%5D=5\n", "!X-Note"},
		`{"id":"1","X-Note":"Hi","body":{"amount":19.90}}`:                 {"X-Note: Hi\n", "Content-Type: application/json\n", `{"amount":19.90}`},

		`{"id":".."}`:                              {"not sent", "part of the path"},
		`{"id":"a/../../b"}`:                       {"not sent", "part of the path"},
		`{"id":""}`:                                {"not sent", "part of the path"},
		`{}`:                                       {"not sent", `missing properties: ["id"]`},
		`{"id":"1","X-Note":"a\r\nX-Admin: 1"}`:    {"not sent", "one line"},
		`{"id":"1","Host":"other"}`:                {"not sent", "Host"},
		`{"id":"1","X-Key":"mine"}`:                {"not sent", "X-Key"},
		`{"id":"1","filter":{"ID":7}}`:             {"not sent", "another parameter"},
		`{"id":"1","filter":{"_method":"delete"}}`: {"not sent", "another parameter"},
		`{"id":"1","body":{"amount":1,"_method":"delete"}}`: {"not sent", "request's method"},
		`{"id":"1","body":{"amount":101}}`:                  {"not sent", "in body.amount, maximum"},
		`{"id":"1","body":{"amount":1,"AMOUNT":500}}`:       {"not sent", "must be spelled 'amount'"},
	} {
		s.has(s.sent("add", args), phrases...)
	}
}

func TestBodies(t *testing.T) {
	s := newShop(t, `
  /form: { post: { operationId: form, requestBody: { content: { application/x-www-form-urlencoded: { encoding: { expand: { style: deepObject, explode: true } } } } } } }
  /xml: { post: { operationId: xml, requestBody: { content: { application/xml: { schema: { type: object } } } } } }
  /raw: { put: { operationId: raw, requestBody: { content: { "*/*": { schema: { type: string, format: binary } } } } } }
  /parts: { post: { operationId: parts, requestBody: { content: { application/json: {}, multipart/form-data: { schema: { required: [scan], properties: {
    scan: { contentMediaType: application/pdf }, more: { type: array, items: { type: string, format: binary } }, title: { type: string } } } } } } } }`, "")
	s.has(s.sent("form", `{"body":{"amount":5,"expand":["a"],"items":[{"price":"p&q"}],"metadata":{"order":null},"to":["x","y"]}}`),
		"Content-Type: application/x-www-form-urlencoded\n", "\namount=5&expand%5B0%5D=a&items%5B0%5D%5Bprice%5D=p%26q&metadata%5Border%5D=&to=x&to=y")
	s.has(s.sent("form", `{"body":{"metadata[order]":"other"}}`), "not sent", "square brackets")
	s.has(s.sent("xml", `{"body":"<a/>"}`), "Content-Type: application/xml\n", "\n<a/>")
	s.has(s.sent("raw", `{"body":"scratchpad/a.pdf"}`), "Content-Type: application/pdf\n", "\n%PDF")
	s.has(s.sent("parts", `{"scan":"scratchpad/a.pdf","more":["scratchpad/a.pdf"],"body":{"title":"May","tags":{"a":1}}}`), "multipart/form-data; boundary=",
		"name=\"title\"\r\n\r\nMay", "name=\"tags\"\r\nContent-Type: application/json\r\n\r\n{\"a\":1}",
		"name=\"scan\"; filename=\"a.pdf\"\r\nContent-Type: application/pdf\r\n\r\n%PDF", `name="more"; filename="a.pdf"`)
	s.has(s.sent("parts", `{"scan":"scratchpad/b.pdf"}`), "not sent", "does not exist")
	s.has(s.tools["parts"].Paths, "[{more read} {scan read}]")
	s.has(s.tools["raw"].Paths, "[{body read}]")
}

func TestAKeyThatIsSentAsTheUserIsHidden(t *testing.T) {
	s := newShop(t, "openapi: 3.0.3\npaths: { /: { get: { operationId: get } } }\ncomponents: { securitySchemes: { basic: { type: http, scheme: basic } } }", "")
	s.Source = func(context.Context, *connection.Connection) (string, error) { return testSecret + ":X", nil }
	s.become(answers(401, "text/plain", "No such key: "+testSecret))
	s.has(fmt.Sprint(s.run("get", "{}")), "No such key: [hidden]")
}

func TestSecuritySchemes(t *testing.T) {
	const document = `openapi: 3.0.3
security: [{ basic: [] }, { bearer: [] }]
paths: { /: { get: { operationId: get, %s } } }
components:
  securitySchemes:
    basic: { type: http, scheme: basic }
    bearer: { type: http, scheme: bearer }
    header: { type: apiKey, in: header, name: X-Key }
    query: { type: apiKey, in: query, name: key }
    cookie: { type: apiKey, in: cookie, name: sid }`
	for security, want := range map[string]string{
		"":                           "Authorization: Bearer " + testSecret,
		"security: [{ basic: [] }]":  "Authorization: Basic cGUvYXItNzczMTo=",
		"security: [{ header: [] }]": "X-Key: " + testSecret,
		"security: [{ query: [] }]":  "GET /v2/?key=pe%2Far-7731\n",
		"security: [{ cookie: [] }]": "Cookie: sid=" + testSecret,
		"security: []":               "!7731",
	} {
		s := newShop(t, fmt.Sprintf(document, security), "")
		sent := s.sent("get", "{}")
		s.has(sent, "GET /v2/", want, "!Idempotency")
		for _, status := range []int{200, 400} {
			s.become(answers(status, "text/plain", sent))
			s.has(fmt.Sprint(s.run("get", "{}")), "GET /v2/", "!7731", "!cGUvYXItNzczMT")
		}
		s.server.Close()
		s.has(fmt.Sprint(s.run("get", "{}")), "failed", "!7731")
	}
}
