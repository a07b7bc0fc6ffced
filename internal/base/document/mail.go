package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jhillyerd/enmime/v2"
)

const maxMailDepth = 5

var errMailTooDeep = errors.New("it lies inside more e-mails than the limit of 5")

// parseMail also returns the attachments, in the order that a Picture's index refers to.
func parseMail(content []byte) (*enmime.Envelope, []*enmime.Part, error) {
	// By default the library prefers its own guess to the charset that a part declares.
	parser := enmime.NewParser(enmime.DisableTextConversion(true), enmime.DisableCharacterDetection(true))
	mail, err := parser.ReadEnvelope(bytes.NewReader(bytes.TrimPrefix(content, []byte("\uFEFF"))))
	if err != nil || len(mail.GetHeaderKeys()) == 0 {
		return nil, nil, errDamaged
	}
	return mail, mail.Root.DepthMatchAll(func(part *enmime.Part) bool { return part.FirstChild == nil && !isBody(part) }), nil
}

// isBody is for the text of a message, which has no name.
func isBody(part *enmime.Part) bool {
	return part.FileName == "" && part.Disposition != "attachment" && (part.ContentType == "text/plain" || part.ContentType == "text/html" || part.ContentType == "")
}

func (c *collector) mail(content []byte) error {
	if c.depth > maxMailDepth {
		return errMailTooDeep
	}
	mail, attachments, err := parseMail(content)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, name := range []string{"From", "Reply-To", "To", "Cc", "Date", "Subject"} {
		if value := mail.GetHeader(name); value != "" {
			fmt.Fprintf(&text, "%s: %s\n", name, oneLine(value))
		}
	}
	body, err := bodyText(mail.Root)
	if err != nil {
		return err
	}
	if err := c.add(Section{Text: text.String() + "\n" + body}); err != nil {
		return err
	}
	for i, part := range attachments {
		if err := c.attachment(i, part); err != nil {
			return err
		}
	}
	return nil
}

// bodyText joins the pieces of a message's text, which may stand between its attachments. Of alternatives it takes
// the last that has text, as a mail program does: that is the HTML, and the plain text may say something else.
func bodyText(part *enmime.Part) (string, error) {
	switch {
	case isBody(part) && part.ContentType == "text/html":
		return htmlText(part.Content)
	case isBody(part):
		return string(part.Content) + "\n", nil
	}
	var text strings.Builder
	for child := part.FirstChild; child != nil; child = child.NextSibling {
		piece, err := bodyText(child)
		if err != nil {
			return "", err
		}
		if part.ContentType == "multipart/alternative" && strings.TrimSpace(piece) != "" {
			text.Reset()
		}
		text.WriteString(piece)
	}
	return text.String(), nil
}

// attachment adds its sections under its name. One that cannot be read gets a remark, and does not fail the e-mail.
func (c *collector) attachment(index int, part *enmime.Part) error {
	title := "Attachment " + cmp.Or(part.FileName, part.ContentType)
	if strings.HasPrefix(part.ContentType, "image/") {
		picture := Section{Title: title, Remark: "it is a picture"}
		if part.Disposition == "attachment" || part.ContentID == "" { // The others are logos and the like in the body.
			picture.Picture = &Picture{Attachments: []int{index}}
		}
		return c.add(picture)
	}
	inner := collector{bytes: c.bytes, depth: c.depth + 1}
	err := inner.convert(attachmentFormat(part), part.Content)
	if err != nil && !errors.Is(err, errTextFull) {
		return c.add(Section{Title: title, Remark: "it cannot be read: " + err.Error()})
	}
	for _, section := range inner.Sections {
		section.Title, section.Page = strings.TrimSuffix(title+", "+section.Title, ", "), 0
		if section.Picture != nil {
			section.Picture.Attachments = slices.Insert(section.Picture.Attachments, 0, index)
		}
		if err := c.add(section); err != nil {
			return err
		}
	}
	return err
}

func attachmentFormat(part *enmime.Part) Format {
	byType := map[string]Format{"message/rfc822": Mail, "application/pdf": PDF, "text/html": HTML}
	return cmp.Or(FormatOf(part.FileName), byType[part.ContentType])
}

// render opens the e-mails on the way to a picture.
func render(content []byte, picture Picture) ([]byte, error) {
	for _, index := range picture.Attachments {
		_, attachments, err := parseMail(content)
		if err != nil || index >= len(attachments) {
			return nil, errDamaged
		}
		content = attachments[index].Content
	}
	if picture.Page == 0 {
		return content, nil
	}
	return renderPage(content, picture.Page)
}
