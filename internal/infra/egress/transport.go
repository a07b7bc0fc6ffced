package egress

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	// briefLookup bounds the lookup of a name that the proxy resolves, since the server may have no DNS at all.
	briefLookup = 2 * time.Second
	// maxAddresses is how many of a name's addresses the proxy is asked for.
	maxAddresses = 4
)

// Transport reaches only what Judge allows, directly or through the proxy.
func Transport(allowPrivate bool, proxy Proxy) *http.Transport {
	return newRouter(allowPrivate, proxy, net.DefaultResolver).transport()
}

// A router chooses the way to each target.
type router struct {
	allowPrivate bool
	proxy        Proxy
	// direct judges what it dials. toProxy does not, and dials only the operator's proxy.
	direct, toProxy *net.Dialer
	// alias is the address by which the transport asks for a connection to HTTP_PROXY. Nobody
	// can guess it, so a URL that names the proxy's real address is judged like any other.
	alias string
	// proxyTLS is for an https:// proxy. If it is nil, the system's roots are trusted.
	proxyTLS *tls.Config
}

func newRouter(allowPrivate bool, proxy Proxy, resolver *net.Resolver) *router {
	judge := func(_, address string, _ syscall.RawConn) error {
		dialled, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return Judge(dialled.Addr(), allowPrivate)
	}
	return &router{
		allowPrivate: allowPrivate, proxy: proxy, alias: rand.Text() + ".invalid:80",
		direct:  &net.Dialer{Timeout: connectTimeout, Resolver: resolver, Control: judge},
		toProxy: &net.Dialer{Timeout: connectTimeout, Resolver: resolver},
	}
}

func (r *router) transport() *http.Transport {
	t := &http.Transport{
		Proxy: r.forward, ForceAttemptHTTP2: true, TLSHandshakeTimeout: connectTimeout,
		// Under the 5 seconds after which Node.js and uvicorn hang up.
		IdleConnTimeout: 4 * time.Second, MaxIdleConnsPerHost: 256,
	}
	t.DialContext = func(ctx context.Context, _, target string) (net.Conn, error) {
		if target == r.alias {
			return r.dialProxy(ctx, r.proxy.http)
		}
		conn, err := r.dial(ctx, "http", target)
		if err != nil {
			return nil, err
		}
		return plainConn{conn}, nil
	}
	if r.proxy.http != nil || r.proxy.https != nil {
		// Only a second dialer can tell which scheme, and so which proxy, a connection is for.
		t.DialTLSContext = func(ctx context.Context, _, target string) (net.Conn, error) {
			conn, err := r.dial(ctx, "https", target)
			if err != nil {
				return nil, err
			}
			host, _, _ := net.SplitHostPort(target) // dial has checked it
			return startTLS(ctx, conn, host, t.TLSClientConfig)
		}
	}
	return t
}

// forward has the proxy make a plain HTTP request itself, since many tunnel only to port 443. That hands over
// the host as it is written, so any other name goes through a tunnel to the address that was judged.
func (r *router) forward(request *http.Request) (*url.URL, error) {
	if request.URL.Scheme != "http" || request.Host != "" && request.Host != request.URL.Host {
		return nil, nil
	}
	host, port := request.URL.Hostname(), cmp.Or(request.URL.Port(), "80")
	via := r.proxy.urlFor("http", net.JoinHostPort(host, port))
	if _, err := netip.ParseAddr(host); via == nil || isSOCKS(via) || err != nil && !r.proxy.resolves(host, port) {
		return nil, nil
	}
	targets, err := r.judgedTargets(request.Context(), "http", host, port)
	if err != nil || r.proxy.urlFor("http", targets[0]) == nil {
		return nil, err
	}
	return &url.URL{Scheme: "http", Host: r.alias, User: via.User}, nil
}

func (r *router) dial(ctx context.Context, scheme, target string) (conn net.Conn, err error) {
	if r.proxy.urlFor(scheme, target) == nil {
		return r.direct.DialContext(ctx, "tcp", target)
	}
	host, port, err := net.SplitHostPort(target)
	if err != nil {
		return nil, err
	}
	targets, err := r.judgedTargets(ctx, scheme, host, port)
	if err != nil {
		return nil, err
	}
	var first error
	for _, judged := range targets {
		if via := r.proxy.urlFor(scheme, judged); via == nil {
			conn, err = r.direct.DialContext(ctx, "tcp", judged)
		} else {
			conn, err = r.tunnel(ctx, via, judged)
		}
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	if errors.Is(first, errDenied) && targets[0] != target {
		return nil, fmt.Errorf("%w; if it must be asked for %s by name, add that to --proxy-resolves", first, host)
	}
	return nil, first
}

// judgedTargets gives at least one host:port that may be asked for in the host's place, in the order to try them.
func (r *router) judgedTargets(ctx context.Context, scheme, host, port string) (targets []string, err error) {
	byName, patience := r.proxy.resolves(host, port), connectTimeout
	if byName {
		patience = briefLookup
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	addresses, err := r.direct.Resolver.LookupNetIP(ctx, "ip", host)
	if err != nil && !byName {
		return nil, fmt.Errorf("%w; if only the proxy can resolve this name, add it to --proxy-resolves", err)
	}
	// IPv4 comes first, since the resolver's order suits this machine's routes and not the proxy's.
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() })
	var refusal error
	for _, address := range addresses {
		if err := Judge(address.Unmap(), r.allowPrivate); err != nil {
			refusal = cmp.Or(refusal, err)
		} else if len(targets) < maxAddresses {
			targets = append(targets, net.JoinHostPort(address.Unmap().WithZone("").String(), port))
		}
	}
	switch {
	case refusal != nil && (byName || targets == nil): // given the name, the proxy could pick the refused address
		return nil, refusal
	case byName && (targets == nil || r.proxy.urlFor(scheme, targets[0]) != nil):
		return []string{net.JoinHostPort(host, port)}, nil
	case targets == nil:
		return nil, fmt.Errorf("%s has no address", host)
	}
	return targets, nil
}

// startTLS closes the connection if it fails. The config may be nil.
func startTLS(ctx context.Context, conn net.Conn, host string, config *tls.Config) (net.Conn, error) {
	config = cmp.Or(config.Clone(), &tls.Config{})
	config.ServerName = host
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		conn.Close()
		if errors.Is(err, context.DeadlineExceeded) { // which would pass for the caller's own deadline
			err = fmt.Errorf("the TLS handshake with %s timed out", host)
		}
		return nil, err
	}
	return secured, nil
}
