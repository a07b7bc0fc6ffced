package httpapi

import (
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
)

const forwardedHeader = "Archmax-Forwarded"

// peers is under no address rule, since only an operator can name a node.
var peers = sync.OnceValue(func() http.RoundTripper {
	return &http.Transport{DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext, IdleConnTimeout: 30 * time.Second}
})

// forward has another node answer, with the caller's own credentials.
func (c *call) forward(node string) (err error) {
	target, _ := url.Parse(node) // that node checked it when it started
	if c.r.Header.Get(forwardedHeader) != "" || target == nil || target.Host == "" {
		return problem.New(http.StatusBadGateway, "node.unreachable", "The machine's node cannot be reached. Start each node with a --node-url of its own.")
	}
	clear(c.w.Header()) // the other node sends the same
	proxy := httputil.ReverseProxy{
		Transport: peers(),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host
			r.Out.Header.Set(forwardedHeader, "1")
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) {
			if err = c.Err(); err == nil {
				err = problem.New(http.StatusBadGateway, "node.unreachable", "The machine's node does not answer at %s. Check its --node-url.", node)
			}
		},
	}
	proxy.ServeHTTP(c.w, c.r)
	return err
}
