package payload

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/archmax/archmax/internal/base/problem"
)

const (
	// maxXMLDepth keeps a payload within what a variable may nest, where a repeated element takes two levels.
	maxXMLDepth = 48
	// maxXMLItems counts elements and attributes.
	maxXMLItems = 50_000
)

// An element is one that is still open.
type element struct {
	fields map[string]any
	text   []byte
}

// value gives an element's text alone if it has no attributes or children.
func (e element) value() any {
	text := string(bytes.TrimSpace(e.text))
	if len(e.fields) == 0 {
		return text
	}
	if text != "" {
		e.fields["#text"] = text
	}
	return e.fields
}

// decodeXML gives <order id="7"><item>a</item><item>b</item></order> as {"order": {"@id": "7", "item": ["a", "b"]}}.
// Names lose their namespaces. It expands no entities but XML's own.
func decodeXML(data []byte, declared string) (map[string]any, error) {
	decoder, err := xmlDecoder(data, declared)
	if err != nil {
		return nil, err
	}
	open, items := []element{{fields: map[string]any{}}}, 0
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(open[0].fields) > 0 {
			return open[0].fields, nil
		}
		if err != nil {
			line, _ := decoder.InputPos()
			return nil, problem.Invalid("input.malformed", "The body is not well-formed XML in the encoding that it declares, or else in UTF-8: it goes wrong on line %d.", line)
		}
		last := len(open) - 1
		switch token := token.(type) {
		case xml.StartElement:
			if items += 1 + len(token.Attr); items > maxXMLItems || last == maxXMLDepth {
				return nil, problem.TooLarge("XML may have %d elements and attributes, nested %d deep. Send larger data as a file.", maxXMLItems, maxXMLDepth)
			}
			open = append(open, element{fields: attributes(token)})
		case xml.CharData:
			open[last].text = append(open[last].text, token...)
		case xml.EndElement:
			add(open[last-1].fields, token.Name.Local, open[last].value())
			open = open[:last]
		}
	}
}

// xmlDecoder prefers the Content-Type's charset and a byte-order mark to the document's own declaration, as RFC 7303 does.
func xmlDecoder(data []byte, declared string) (*xml.Decoder, error) {
	if declared == "" && bytes.HasPrefix(bytes.TrimSpace(data), []byte("<")) {
		decoder := xml.NewDecoder(bytes.NewReader(data))
		decoder.CharsetReader = charset.NewReaderLabel
		return decoder, nil
	}
	text, err := Text(data, declared)
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return decoder, err
}

func attributes(start xml.StartElement) map[string]any {
	fields := map[string]any{}
	for _, attribute := range start.Attr {
		if name := attribute.Name; name.Space != "xmlns" && name.Local != "xmlns" {
			add(fields, "@"+name.Local, attribute.Value)
		}
	}
	return fields
}
