package resttools

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
	"github.com/archmax/archmax/internal/spec/openapi"
)

const (
	maxAnswerBytes = 32 << 20
	maxErrorBytes  = 8 << 10
	maxNameChars   = 60
)

var errLargeAnswer = errors.New("it is larger than the limit of 32 MiB; ask for less, such as one page")

// An answer is a response that has been read.
type answer struct {
	status int
	header http.Header
	body   []byte
	// broken says why the body is not whole.
	broken error
}

func readAnswer(response *http.Response) answer {
	got := answer{status: response.StatusCode, header: response.Header}
	if got.body, got.broken = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1)); len(got.body) > maxAnswerBytes {
		got.broken = errLargeAnswer
	}
	return got
}

// text gives false for a file.
func (a answer) text() (string, bool) {
	mediaType := a.header.Get("Content-Type")
	_, parameters, _ := mime.ParseMediaType(mediaType)
	if declared, err := htmlindex.Get(parameters["charset"]); err == nil && openapi.IsText(mediaType) {
		decoded, _ := declared.NewDecoder().Bytes(a.body) // it replaces what it cannot decode
		return textfile.Decode(decoded), true
	}
	if openapi.IsText(mediaType) || mediaType == "" && utf8.Valid(a.body) {
		return textfile.Decode(a.body), true
	}
	return "", false
}

// location leaves out the query, which is often signed.
func (a answer) location() string {
	address, err := url.Parse(a.header.Get("Location"))
	if err != nil {
		return ""
	}
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}

// A summary is the result of a call whose answer is not text.
type summary struct {
	Status    int    `json:"status"`
	Location  string `json:"location,omitempty"`
	File      string `json:"file,omitempty"`
	MediaType string `json:"mediaType,omitempty"`
	Bytes     int    `json:"bytes,omitempty"`
	Warning   string `json:"warning,omitempty"`
}

// result is for a 2xx. A call that acts has then succeeded, whatever becomes of its answer: an error would have it made again.
func (e *endpoint) result(got answer, call engine.ToolCall) (string, error) {
	hidden, lost := &e.api.secrets, got.broken
	if lost != nil && !errors.Is(lost, errLargeAnswer) && e.readOnly {
		return "", toolhttp.Unanswered(e.api.service(), hidden.Shown(lost.Error()), true)
	}
	told := summary{Status: got.status, Location: got.location()}
	if lost == nil && len(got.body) > 0 {
		if text, isText := got.text(); isText {
			return hidden.Hide(text), nil
		}
		content := []byte(hidden.Hide(string(got.body)))
		told.MediaType, told.Bytes = got.header.Get("Content-Type"), len(content)
		told.File, lost = engine.SaveDownload(call, e.fileName(got), bytes.NewReader(content))
	}
	if lost != nil && e.readOnly {
		return "", fmt.Errorf("the answer of %s cannot be used: %w", e.api.service(), lost)
	} else if lost != nil {
		told.Warning = "The call succeeded, so do not repeat it. Its answer cannot be used: " + lost.Error()
	}
	return hidden.Hide(string(value.JSON(told))), nil
}

// fileName starts with a hash of the content, so that no download replaces another.
func (e *endpoint) fileName(got answer) string {
	_, disposition, _ := mime.ParseMediaType(got.header.Get("Content-Disposition"))
	given := path.Base(cmp.Or(e.api.secrets.Hide(disposition["filename"]), e.Name+extensionOf(got.header.Get("Content-Type"))))
	name := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, given))
	return strings.TrimRight(fmt.Sprintf("%.4x-%s", sha256.Sum256(got.body), string(name[max(0, len(name)-maxNameChars):])), ".")
}

// extensionOf prefers the one that is named like the media type, as in image/jpeg.
func extensionOf(mediaType string) (chosen string) {
	extensions, _ := mime.ExtensionsByType(mediaType)
	for _, extension := range extensions {
		if chosen == "" || strings.Contains(mediaType, "/"+extension[1:]) {
			chosen = extension
		}
	}
	return chosen
}

func (e *endpoint) statusError(got answer) error {
	text, isText := got.text()
	if !isText && utf8.Valid(got.body) {
		text = string(got.body)
	}
	if got.status/100 == 3 && got.location() != "" {
		text = "it redirects to " + got.location() + ", which is not followed"
	}
	if text = strings.TrimSpace(e.api.secrets.Hide(text)); len(text) > maxErrorBytes {
		text = strings.ToValidUTF8(text[:maxErrorBytes], "") + "…"
	}
	return fmt.Errorf("%s answered with status %d: %s", e.api.service(), got.status, cmp.Or(text, http.StatusText(got.status)))
}
