package sender

import (
	"cmp"
	"net/http"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/connection"
)

// A Request has passed its guard. Scheme is the guard's, and empty if there is none.
type Request struct {
	Scheme  string
	Header  http.Header
	Payload any
}

// WrapsJSON reports whether a form under this scheme carries the real payload as JSON, in the field "payload".
// That is GitHub's default, and how Slack sends a press of a button.
func WrapsJSON(scheme string) bool { return scheme == connection.GitHub || scheme == connection.Slack }

// Field gives the text or number at a path of the payload, or "" if there is none.
func (r Request) Field(path ...string) string {
	found, _ := value.Path(path).In(r.Payload)
	text, _ := value.Text(found)
	return text
}

// Handshake recognises a request that only tests the address, and gives the JSON to answer it with.
func (r Request) Handshake() (answer map[string]any, ok bool) {
	switch {
	case r.Scheme == connection.Slack && r.Field("type") == "url_verification":
		return map[string]any{"challenge": r.Field("challenge")}, true
	case r.Scheme == connection.Slack && r.Field("ssl_check") == "1", r.Scheme == connection.GitHub && r.Event() == "ping":
		return map[string]any{}, true
	}
	return nil, false
}

// Event gives the sender's name for the kind of event, or "" if it is not known.
func (r Request) Event() string {
	switch r.Scheme {
	case connection.Slack:
		return cmp.Or(r.Field("event", "type"), r.Field("type"), r.Field("command"))
	case connection.Stripe, connection.StandardWebhooks:
		return r.Field("type")
	}
	return r.Header.Get("X-GitHub-Event")
}

// Key gives what a redelivery of the request has in common with it, or "" if there is nothing.
// The scheme's own id comes first, so that adding a header to a signed request does not make it a new one.
func (r Request) Key() string {
	github, standard := Named("X-GitHub-Delivery", r.Header.Get("X-GitHub-Delivery")), Named("webhook-id", standardHeader(r.Header, "id"))
	var own string
	switch r.Scheme {
	case connection.GitHub:
		own = github
	case connection.StandardWebhooks:
		own = standard
	case connection.Stripe:
		own = Named("id", r.Field("id"))
	case connection.Slack:
		own = Named("event_id", r.Field("event_id"))
	}
	return cmp.Or(own, r.Header.Get("Idempotency-Key"), github, standard)
}

// Named makes a key of an id, so that equal ids from different sources stay apart. An empty id gives an empty key.
func Named(source, id string) string {
	if id == "" {
		return ""
	}
	return source + "\n" + id
}

// RemoveSecrets takes the sender's own secrets out of the payload. Slack still sends its old verification token there.
func (r Request) RemoveSecrets() {
	if fields, ok := r.Payload.(map[string]any); ok && r.Scheme == connection.Slack {
		delete(fields, "token")
	}
}
