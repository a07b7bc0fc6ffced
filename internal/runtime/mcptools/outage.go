package mcptools

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
)

// service names the server in an outage.
func (s *server) service() string { return "connection '" + s.Slug + "'" }

// callFailure sorts a call that got no result into one of three kinds. After an outage the call is
// sent again, so a call that acts is one only if it is certain that the server did not take it.
func (s *server) callFailure(err error, hidden *toolhttp.Secrets, delivered, readOnly bool) error {
	why := hidden.Shown(cause(err))
	failed := fmt.Errorf("the call to connection '%s' failed: %s", s.Slug, why)
	outage := &model.Outage{Service: s.service(), Err: failed}
	refused, isRefusal := errors.AsType[*refusal](err)
	if isRefusal {
		outage.RetryAfter = refused.retryAfter
	}
	switch {
	case !delivered && (errors.Is(err, errClosed) || isRefusal && refused.code == mcp.CodeHeaderMismatch):
		return failed
	case !delivered, isRefusal && refused.ofRequest && refused.turnsEveryCallAway():
		return outage
	case answered(err), isRefusal && refused.ofRequest && refused.status < http.StatusInternalServerError:
		return failed
	case !errors.Is(err, errClosed) && !tooLarge(err) && (!isRefusal || refused.status != http.StatusInternalServerError || refused.code == 0):
		unanswered := toolhttp.Unanswered(s.service(), why, readOnly)
		unanswered.RetryAfter = outage.RetryAfter
		return unanswered
	case readOnly:
		return failed // waiting would not help
	}
	return toolhttp.Unanswered(s.service(), why, false).Err
}

// turnsEveryCallAway reports a refused key, a rate limit, or a proxy that has no server behind it.
func (r *refusal) turnsEveryCallAway() bool {
	switch r.status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	}
	return r.status == http.StatusNotFound && r.code == 0
}

// tooLarge goes by the text, since the SDK passes on no more of a failure to read.
func tooLarge(err error) bool {
	return strings.Contains(err.Error(), errTooLarge.Error()) || strings.Contains(err.Error(), "SSE event exceeded")
}
