package httpapi

import (
	"io"
	"net/url"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/service/intake"
)

func (s *Server) hookRoutes() {
	s.handle("POST "+intake.HooksPath+"{address}", func(c *call) error {
		hook, err := s.app.Intake.OpenHook(c, c.path("address"), c.r.Header)
		if err != nil {
			return err
		}
		if err := c.checkQuery(firingOptions); err != nil {
			return err
		}
		body, err := c.body(maxFiringBytes)
		if err != nil {
			return err
		}
		body = hook.Body(body)
		occurrence, err := c.readOccurrence(body)
		if err == nil {
			_, err = io.Copy(io.Discard, body) // a signature covers what follows the last part too
		}
		if err != nil {
			return err
		}
		receipt, err := hook.Fire(c, occurrence)
		if err != nil {
			return err
		}
		return c.acknowledge(&receipt)
	})
}

// readOccurrence takes JSON, a form, or a form with files.
func (c *call) readOccurrence(body io.Reader) (o intake.Occurrence, err error) {
	o.Envelope = c.envelope()
	kind, parameters := c.mediaType()
	if kind == multipartType {
		o.Payload, o.Files, err = c.readParts(body, parameters["boundary"])
		return o, err
	}
	data, err := c.readFields(body, maxFieldsBytes)
	if err != nil {
		return o, err
	}
	data = jsonText(data)
	// curl -d labels JSON as a form.
	if kind == "application/x-www-form-urlencoded" && data[0] != '{' && data[0] != '[' {
		o.Payload, err = formFields(string(data))
	} else {
		if err := checkCount(data); err != nil {
			return o, err
		}
		if err := c.awaitRoomToDecode(data); err != nil {
			return o, err
		}
		err = value.Unmarshal(data, &o.Payload)
	}
	if err != nil || o.Payload == nil {
		return o, problem.Invalid("input.malformed", "A webhook takes JSON other than null, a form, or multipart/form-data.")
	}
	return o, nil
}

func formFields(text string) (map[string]any, error) {
	form, err := url.ParseQuery(text)
	fields := map[string]any{}
	for name, values := range form {
		if fields[name] = values[0]; len(values) > 1 {
			fields[name] = values
		}
	}
	return fields, err
}
