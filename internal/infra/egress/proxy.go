package egress

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// A Proxy is the operator's choice of outbound proxies. Its zero value is none.
type Proxy struct {
	http, https *url.URL
	// direct holds NO_PROXY, and resolved the names that the proxy is trusted to look up.
	direct, resolved hostList
}

var proxyPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// ProxyFromEnvironment reads HTTPS_PROXY, HTTP_PROXY and NO_PROXY. The proxy gets the hosts in resolves,
// a list like NO_PROXY, by name. For all others it gets an address that has been judged.
func ProxyFromEnvironment(resolves string) (Proxy, error) {
	return newProxy(*httpproxy.FromEnvironment(), resolves)
}

func newProxy(c httpproxy.Config, resolves string) (p Proxy, err error) {
	p.direct, p.resolved = newHostList(c.NoProxy), newHostList(resolves)
	if p.http, err = parseProxy("HTTP_PROXY", c.HTTPProxy); err == nil {
		p.https, err = parseProxy("HTTPS_PROXY", c.HTTPSProxy)
	}
	return p, err
}

// parseProxy is stricter than httpproxy, which ignores a malformed URL or takes part of its password for the host.
func parseProxy(variable, text string) (*url.URL, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || proxyPorts[u.Scheme] == "" || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, fmt.Errorf("%s must be an http://, https:// or socks5:// URL, such as http://proxy.example.com:3128, with any special character of a password percent-encoded", variable)
	}
	u.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), proxyPorts[u.Scheme]))
	return u, nil
}

func isSOCKS(proxy *url.URL) bool { return strings.HasPrefix(proxy.Scheme, "socks") }

// urlFor gives the proxy for a host:port, or nil if it is called directly.
func (p Proxy) urlFor(scheme, target string) *url.URL {
	via := p.http
	if scheme == "https" {
		via = p.https
	}
	if via == nil || p.direct(target) {
		return nil
	}
	return via
}

// resolves reports whether the proxy gets this host by name.
func (p Proxy) resolves(host, port string) bool {
	return isPlainName(strings.ToLower(host)) && p.resolved(net.JoinHostPort(host, port))
}

// isPlainName leaves out what a proxy could read as an address, such as 0x7f.1, or as its own machine.
func isPlainName(host string) bool {
	last := host[strings.LastIndex(host, ".")+1:]
	return strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == "" && last != "" && last[0] >= 'a' && last != "localhost"
}

// A hostList reports whether a host:port is in a list like NO_PROXY. Every list holds loopback.
type hostList func(target string) bool

func newHostList(list string) hostList {
	// httpproxy shows its matching only by choosing a proxy or none.
	choose := (&httpproxy.Config{HTTPProxy: "unlisted", NoProxy: list}).ProxyFunc()
	return func(target string) bool {
		unlisted, _ := choose(&url.URL{Scheme: "http", Host: target}) // it fails only under CGI
		return unlisted == nil
	}
}
