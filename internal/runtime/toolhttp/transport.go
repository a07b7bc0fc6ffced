// Package toolhttp has what the clients of MCP servers and of REST APIs share. It gives each request its
// credential, keeps redirects at the connection's origin, and hides secrets in what comes back.
package toolhttp

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const maxRedirects = 5

// DefaultTransport is for hosts that bring none of their own.
var DefaultTransport = sync.OnceValue(func() http.RoundTripper {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 10 * time.Second,
		// Under the 5 seconds after which Node.js and uvicorn hang up. A call that
		// crossed with that could not be sent again.
		IdleConnTimeout:     4 * time.Second,
		MaxIdleConnsPerHost: 256,
	}
})

// CheckRedirect is for an http.Client. It keeps the credential and the arguments at the first request's origin.
func CheckRedirect(next *http.Request, earlier []*http.Request) error {
	first := earlier[0]
	if next.URL.Scheme == first.URL.Scheme && next.URL.Host == first.URL.Host && next.Method == first.Method && len(earlier) <= maxRedirects {
		return nil
	}
	return fmt.Errorf("the server redirects to %s, which is not followed", &url.URL{Scheme: next.URL.Scheme, Host: next.URL.Host, Path: next.URL.Path})
}
