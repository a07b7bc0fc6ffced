package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/intake/payload"
	"github.com/archmax/archmax/internal/service/sessions"
)

const (
	multipartType = "multipart/form-data"
	// maxFiringBytes is with its files, and maxFieldsBytes without.
	maxFiringBytes = 256 << 20
	maxFieldsBytes = 4 << 20
	maxParts       = 100
	// keepAliveEvery stays under the idle time of common proxies.
	keepAliveEvery = 15 * time.Second
)

var firingOptions = []option{
	{"wait", "query", "boolean", "Answer 200 with the outcome, in place of 202 at once. If the session has to wait for a service, the answer is still 202."},
	{"Idempotency-Key", "header", "string", "A request that repeats one gets the first's answer, and does nothing."},
}

func (c *call) envelope() intake.Envelope {
	return intake.Envelope{IdempotencyKey: c.r.Header.Get("Idempotency-Key")}
}

// A receipt is the answer to a firing that has no outcome yet.
type receipt struct {
	sessions.Receipt
	Postponed string `json:"postponed,omitempty" doc:"With wait: why the session waits for a model or a tool server. It goes on by itself."`
}

// acknowledge answers with the outcome if the sender waits for it, and otherwise with the receipt and the status.
func (c *call) acknowledge(stored *sessions.Receipt, status int) error {
	answer := &receipt{Receipt: *stored}
	if c.flag("wait") {
		c.releaseMemory()
		outcome, err := c.server.app.Runner.Await(c, *stored)
		if err != nil {
			return err
		}
		if outcome != nil {
			c.send(http.StatusOK, jsonType, append(value.JSON(outcome), '\n'))
			return nil
		}
		answer.Postponed = c.server.app.Runner.WhyPostponed(c, *stored)
	}
	c.send(status, jsonType, append(value.JSON(answer), '\n'))
	return nil
}

func (c *call) mediaType() (string, map[string]string) {
	kind, parameters, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type")) // any other is read as JSON
	return kind, parameters
}

// readParts streams the files into the blob store. Each has the name of its field as its variable.
func (c *call) readParts(body io.Reader, boundary string) (fields url.Values, files []sessions.Attachment, err error) {
	parts, room := multipart.NewReader(body, boundary), maxFieldsBytes
	fields = url.Values{}
	for range maxParts + 1 {
		part, err := parts.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // a wrapped one is a body that broke off
			return fields, files, nil
		case err == nil && part.FileName() != "":
			var file sessions.Attachment
			file, err = c.server.app.Intake.Attach(c, part.FormName(), part.FileName(), part)
			files = append(files, file)
		case err == nil:
			var data []byte
			if data, err = c.readFields(part, room); err == nil {
				_, parameters, _ := mime.ParseMediaType(part.Header.Get("Content-Type"))
				var text string
				text, err = payload.Text(data, cmp.Or(parameters["charset"], fields.Get("_charset_")))
				fields.Add(part.FormName(), text)
				room -= len(data)
			}
		}
		if _, told := errors.AsType[*problem.Problem](err); err != nil && !told && (part == nil || errors.Is(err, io.ErrUnexpectedEOF)) {
			err = problem.Invalid("input.malformed", "The body is not well-formed multipart/form-data.")
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return nil, nil, problem.TooLarge("A firing has at most %d fields and files.", maxParts)
}

// withFiles is JSON, or multipart with the same fields and a part for each file.
type withFiles[Fields any] struct {
	fields Fields
	intake.Envelope
}

func (withFiles[Fields]) describe(spec *huma.OpenAPI, limit int64) (*huma.RequestBody, func(*call) (any, error)) {
	schema := schemaOf[Fields](spec)
	described := &huma.RequestBody{
		Required: true, Content: map[string]*huma.MediaType{jsonType: {Schema: schema}, multipartType: {Schema: schema}},
		Description: "As multipart, variables is a part of JSON, and each file is a part named after the variable that will hold its path.",
	}
	return described, func(c *call) (any, error) {
		in := withFiles[Fields]{Envelope: c.envelope()}
		body, err := c.body(limit)
		if err != nil {
			return in, err
		}
		var data []byte
		if kind, parameters := c.mediaType(); kind != multipartType {
			data, err = c.readFields(body, maxFieldsBytes)
		} else {
			var form url.Values
			form, in.Files, err = c.readParts(body, parameters["boundary"])
			fields := map[string]any{}
			for name, values := range form {
				fields[name] = values[len(values)-1]
			}
			if text, _ := fields["variables"].(string); json.Valid([]byte(text)) { // else the schema says what it must be
				fields["variables"] = json.RawMessage(text)
			}
			data = value.JSON(fields)
		}
		if err == nil {
			err = c.awaitRoomToDecode(data)
		}
		if err == nil {
			in.fields, err = decode[Fields](spec.Components.Schemas, schema, data)
		}
		return in, err
	}
}

var lastEvent = option{"Last-Event-ID", "header", "string", "Go on after this event."}

func (c *call) lastEvent() (int64, error) {
	after, err := strconv.ParseUint(cmp.Or(c.r.Header.Get(lastEvent.name), "0"), 10, 63)
	if err != nil {
		return 0, problem.Invalid("input.invalid", "Last-Event-ID must be the id of an event.")
	}
	return int64(after), nil
}

// An eventWriter sends server-sent events.
type eventWriter struct {
	c    *call
	last time.Time
}

func (c *call) startEvents() *eventWriter {
	c.w.Header().Set("Content-Type", eventsType)
	c.w.Header().Set("X-Accel-Buffering", "no")
	c.w.WriteHeader(http.StatusOK)
	return &eventWriter{c: c}
}

func (w *eventWriter) send(events []sessions.Event) error {
	var text bytes.Buffer
	for _, event := range events {
		if event.Number > 0 {
			fmt.Fprintf(&text, "id: %d\n", event.Number)
		}
		fmt.Fprintf(&text, "data: %s\n\n", event.Data)
	}
	if len(events) == 0 {
		if time.Since(w.last) < keepAliveEvery {
			return nil
		}
		text.WriteString(":\n\n")
	}
	w.last = time.Now()
	if _, err := text.WriteTo(w.c.w); err != nil || http.NewResponseController(w.c.w).Flush() != nil {
		return errReaderGone
	}
	return nil
}

var errReaderGone = problem.New(http.StatusRequestTimeout, "request.cancelled", "The reader has gone.")

func (c *call) sendEvents(stream sessions.Stream) error { return stream(c, c.startEvents().send) }
