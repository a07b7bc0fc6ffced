package transport

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/retryafter"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

// A Failure is why an attempt gave no answer. Its message may repeat a secret,
// so [Client.Do] hides those before it reports one.
type Failure struct {
	Message string
	// Temporary means that the same request may succeed later.
	Temporary bool
	// Botched means that the service works, and its model wrote an answer that cannot be used. That is no outage.
	Botched bool
	// Finished means that the answer came to its end and must be paid for, although
	// it cannot be used. Usage is then what the endpoint reported, if anything.
	Finished bool
	Usage    *model.Usage

	// status is the response's or, inside a 200, the error's own. 0 is none.
	status int
	// searchText is the server's message, codes and parameter name, in lower case.
	searchText string
	// rejected means that no model worked on the request.
	rejected bool
	// untrusted means that the endpoint's certificate is not valid.
	untrusted bool
	// wait is how long the server asked us to wait, if it did.
	wait *time.Duration
}

func (f *Failure) Error() string { return f.Message }

// Mentions reports whether the server's error holds one of these lower-case phrases.
func (f *Failure) Mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(f.searchText, phrase) })
}

// outage reports a failure that lies with the endpoint or the account, and not with this request.
func (f *Failure) outage() bool {
	switch {
	case f.Botched, f.Mentions("tool_use_failed"):
		return false // the latter is Groq's code for a call that it cannot parse
	case f.status == http.StatusForbidden:
		return !f.Mentions("moderation", "flagged", "guardrail", "content_filter", "content_policy")
	}
	return f.Temporary || f.untrusted || f.status >= http.StatusInternalServerError ||
		f.status == http.StatusUnauthorized || f.status == http.StatusPaymentRequired || f.status == http.StatusTooManyRequests ||
		f.Mentions(outOfCredit...) || f.Mentions(refusedKey...)
}

var (
	outOfCredit = []string{"insufficient_quota", "credit_balance_exhausted", "spend_limit_exceeded", "usage_limit_exceeded"}
	// refusedKey is for the endpoints that say so with status 400, or inside a 200.
	refusedKey = []string{"invalid_api_key", "authentication_error", "api key not valid", "api key expired", "valid api key", "incorrect api key", "credit balance is too low"}
)

// ParseFailure reads an error body of any shape. Status is 0 for an error that
// came inside a successful response.
func ParseFailure(status int, body []byte) *Failure {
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
	return &Failure{
		status:     status,
		Message:    message,
		searchText: strings.ToLower(message+" "+field("param")) + " " + codes,
		Temporary:  isTemporary(status, codes),
		wait:       retryDelay(fields),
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

func isTemporary(status int, codes string) bool {
	coded := (&Failure{searchText: codes}).Mentions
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

// withStatedWait lets the wait that the headers ask for outrank the one in the body.
func (f *Failure) withStatedWait(header http.Header) *Failure {
	if wait, stated := retryafter.Of(header, time.Now()); stated {
		f.wait = &wait
	}
	return f
}
