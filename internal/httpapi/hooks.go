package httpapi

import (
	"io"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/intake/payload"
)

func (s *Server) hookRoutes() {
	s.handle("POST "+intake.HooksPath+"{address}", func(c *call) error {
		answer, err := s.app.Intake.ReceiveHook(c, c.path("address"), c.r.Header, c.readHook)
		switch {
		case err != nil:
			return err
		case answer.Receipt != nil && c.flag("wait"):
			return c.acknowledge(answer.Receipt, answer.Status)
		case answer.Body == nil:
			c.w.WriteHeader(answer.Status)
		default:
			c.send(answer.Status, jsonType, append(value.JSON(answer.Body), '\n'))
		}
		return nil
	})
}

// readHook reads a webhook's body.
func (c *call) readHook(hook *intake.Hook) (none intake.HookBody, err error) {
	if err := c.checkQuery(firingOptions); err != nil {
		return none, err
	}
	body, err := c.body(maxFiringBytes)
	if err != nil {
		return none, err
	}
	body = hook.Body(body)
	kind, parameters := c.mediaType()
	if kind == multipartType {
		fields, files, err := c.readParts(body, parameters["boundary"])
		if err == nil {
			_, err = io.Copy(io.Discard, body) // a signature covers what follows the last part too
		}
		return intake.HookBody{Payload: payload.Fields(fields), Form: true, Files: files}, err
	}
	data, err := c.readFields(body, maxFieldsBytes)
	if err == nil {
		err = hook.CheckSignature() // so that nothing is decoded for a stranger
	}
	if err == nil {
		err = c.awaitRoomToDecode(data)
	}
	if err != nil {
		return none, err
	}
	return hook.Decode(data, kind, parameters["charset"])
}
