package sender

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

const (
	maxHeaders     = 64
	maxHeaderBytes = 1024
)

var (
	// A header whose name holds one of secretWords may carry a secret, unless it is among harmlessHeaders.
	secretWords     = strings.Fields("assertion auth bearer cert cookie credential digest hash hmac jwt key oidc passphrase passw principal secret session sig token verif")
	harmlessHeaders = []string{"idempotency-key", "x-event-key"} // the second is Bitbucket's type of event
	secretValues    = []string{"basic ", "bearer ", "eyj"}       // the last starts a JSON Web Token
	// These start the names of headers that describe the connection or a proxy, and not the event.
	transportHeaders = strings.Fields("accept cf- connection content-length expect forwarded keep-alive referer via x-amzn- x-envoy- x-forwarded- x-original- x-real-ip")
)

// Headers gives the headers that a workflow may see, by their names in lower case. It leaves out the header that the
// guard reads, any that looks as if it carries a secret, and any whose value holds one of the known secrets.
func Headers(h http.Header, guardHeader string, secrets ...string) map[string]any {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return secret == "" })
	shown := map[string]any{}
	for _, written := range slices.Sorted(maps.Keys(h)) {
		name, text := strings.ToLower(written), strings.Join(h[written], ", ")
		switch {
		case len(shown) == maxHeaders || len(name)+len(text) > maxHeaderBytes:
		case strings.EqualFold(name, guardHeader) || matches(strings.HasPrefix, name, transportHeaders):
		case matches(strings.Contains, name, secretWords) && !slices.Contains(harmlessHeaders, name):
		case matches(strings.HasPrefix, strings.ToLower(text), secretValues) || matches(strings.Contains, text, secrets):
		default:
			shown[name] = strings.ToValidUTF8(text, "\uFFFD")
		}
	}
	return shown
}

func matches(has func(text, part string) bool, text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return has(text, part) })
}
