package openai

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/value"
)

// A failure is why an attempt gave no answer. Its message may echo a secret, so
// it leaves the package only through Client.shown.
type failure struct {
	// status is the response's or, inside a 200, the error's own. 0 is none.
	status  int
	message string
	// said is the server's message, codes and parameter name, in lower case.
	said string
	// passing means that the same request may succeed later.
	passing bool
	// unserved means that no model worked on the request.
	unserved bool
	// untrusted means that the endpoint's certificate is not valid.
	untrusted bool
	// finished is the answer, if it came to its end and cost something but cannot be used.
	finished *answer
	// wait is how long the server asked us to wait, if it did.
	wait *time.Duration
}

func (f *failure) Error() string { return f.message }

func (f *failure) mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(f.said, phrase) })
}

func (f *failure) overflow() bool {
	return f.mentions("context_length_exceeded", "maximum context length", "exceeds the context window", "prompt is too long",
		"input token count", "reduce the length of the messages", "exceeds the available context size")
}

// outage reports a failure that lies with the endpoint or the account, and not with this request.
func (f *failure) outage() bool {
	switch {
	case f.mentions("tool_use_failed"):
		return false // the model is at work, and writes a call that its provider cannot parse
	case f.status == http.StatusForbidden:
		return !f.mentions("moderation", "flagged", "guardrail", "content_filter", "content_policy")
	}
	return f.passing || f.untrusted || f.status >= http.StatusInternalServerError ||
		f.status == http.StatusUnauthorized || f.status == http.StatusPaymentRequired || f.status == http.StatusTooManyRequests ||
		f.mentions(outOfCredit...) || f.mentions(refusedKey...)
}

var (
	outOfCredit = []string{"insufficient_quota", "credit_balance_exhausted", "spend_limit_exceeded", "usage_limit_exceeded"}
	// refusedKey is for the endpoints that say so with status 400, or inside a 200.
	refusedKey = []string{"invalid_api_key", "authentication_error", "api key not valid", "api key expired", "valid api key", "incorrect api key", "credit balance is too low"}
)

// parseFailure reads an error body of any shape. Status is 0 for an error that
// came inside a successful response.
func parseFailure(status int, body []byte) *failure {
	fields := errorFields(body)
	field := func(path ...string) string {
		found, _ := value.Path(path).In(fields)
		text, scalar := value.Text(found)
		if !scalar && found != nil {
			return string(value.JSON(found))
		}
		return text
	}
	message := cmp.Or(field("message"), field("detail"), strings.TrimSpace(string(body)), http.StatusText(status))
	if cause := field("metadata", "raw"); cause != "" {
		message += ": " + cause
	}
	for _, name := range []string{"code", "status_code", "status"} {
		if code, _ := strconv.Atoi(field(name)); status == 0 && code >= 400 && code < 600 {
			status = code
		}
	}
	codes := strings.ToLower(field("code") + " " + field("type"))
	return &failure{
		status:  status,
		message: message,
		said:    strings.ToLower(message+" "+field("param")) + " " + codes,
		passing: isPassing(status, codes),
		wait:    retryDelay(fields),
	}
}

// errorFields unwraps the object that describes an error.
func errorFields(body []byte) map[string]any {
	var parsed any
	if value.Unmarshal(body, &parsed) != nil {
		return nil
	}
	for _, wrapper := range []value.Path{{"0"}, {"error"}} {
		if inner, _ := wrapper.In(parsed); inner != nil {
			parsed = inner
		}
	}
	if text, ok := parsed.(string); ok {
		return map[string]any{"message": text}
	}
	fields, _ := parsed.(map[string]any)
	return fields
}

func isPassing(status int, codes string) bool {
	coded := (&failure{said: codes}).mentions
	switch {
	case coded("tool_use_failed"):
		return true
	case coded(outOfCredit...):
		return false
	case status == 0:
		return !coded("invalid", "auth", "permission", "not_found", "content_filter", "policy", "image", "residency")
	}
	return status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500
}

// retryDelay finds the wait that Gemini states in the body.
func retryDelay(fields map[string]any) *time.Duration {
	details, _ := fields["details"].([]any)
	for _, detail := range details {
		found, _ := value.Path{"retryDelay"}.In(detail)
		text, _ := value.Text(found)
		if wait, err := time.ParseDuration(text); err == nil && wait >= 0 {
			return &wait
		}
	}
	return nil
}

func statedWait(header http.Header) *time.Duration {
	if wait := waitOf(header.Get("Retry-After-Ms"), time.Millisecond); wait != nil {
		return wait
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return new(max(0, time.Until(date)))
	}
	return waitOf(header.Get("Retry-After"), time.Second)
}

func waitOf(number string, unit time.Duration) *time.Duration {
	if count, err := strconv.ParseFloat(number, 64); err == nil && count >= 0 {
		return new(time.Duration(min(count*float64(unit), 1<<62)))
	}
	return nil
}
