// Package problem has the refusals that a user can act on. Any other error is a
// fault of the server, and its text stays in the log.
package problem

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/archmax/archmax/internal/base/diag"
)

// A Problem is an RFC 9457 document.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code" doc:"Stable between releases, unlike detail."`
	Detail string `json:"detail"`
	// Errors never repeat a value, which could be a secret.
	Errors     []diag.Diagnostic `json:"errors,omitempty" doc:"Each thing that is wrong with the input, and where."`
	Candidate  string            `json:"candidate,omitempty" doc:"With gate.blocked, the id of what is held."`
	Gate       string            `json:"gate,omitempty" doc:"With gate.blocked, where the candidate waits, as agent/environment."`
	RetryAfter time.Duration     `json:"-"`
}

func (p *Problem) Error() string { return p.Detail }

// New makes a Problem of any status.
func New(status int, code, format string, args ...any) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalid refuses input that could never be accepted.
func Invalid(code, format string, args ...any) *Problem {
	return New(http.StatusUnprocessableEntity, code, format, args...)
}

// Findings is Invalid with a list of what is wrong.
func Findings(code, subject string, found []diag.Diagnostic) *Problem {
	p := Invalid(code, "%s: %s", subject, found[0].Message)
	p.Errors = found
	return p
}

// Conflict refuses a change that does not fit the current state.
func Conflict(code, format string, args ...any) *Problem {
	return New(http.StatusConflict, code, format, args...)
}

// TooLarge refuses input that is past a documented limit.
func TooLarge(format string, args ...any) *Problem {
	return New(http.StatusRequestEntityTooLarge, "limit.exceeded", format, args...)
}

// Forbidden refuses a known caller who lacks the permission.
func Forbidden(format string, args ...any) *Problem {
	return New(http.StatusForbidden, "access.forbidden", format, args...)
}

// Unauthenticated refuses a caller who is not known.
func Unauthenticated(format string, args ...any) *Problem {
	return New(http.StatusUnauthorized, "access.unauthenticated", format, args...)
}

// NotFound reports a missing thing. Its kind is one word, such as "agent".
func NotFound(kind, name string) *Problem {
	return New(http.StatusNotFound, kind+".not_found", "There is no %s %.200q.", kind, name)
}

// Missing reports whether err is a NotFound.
func Missing(err error) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && p.Status == http.StatusNotFound
}

// InBody turns a NotFound into Invalid, for a name that came in a request's body.
func InBody(err error) error {
	if p, ok := errors.AsType[*Problem](err); ok && p.Status == http.StatusNotFound {
		return Invalid(p.Code, "%s", p.Detail)
	}
	return err
}
