package egress

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/http/httpproxy"
)

func TestTheRuleHoldsThroughAProxy(t *testing.T) {
	const refused = "is a private or loopback address"
	for name, test := range map[string]struct {
		url, resolves, noProxy string
		allowPrivate           bool
		want, asked            string
	}{
		"a public name":                    {url: "https://api.example.com", want: "HTTP/2.0 to api.example.com.", asked: "CONNECT 203.0.113.9:443"},
		"a public name without TLS":        {url: "http://api.example.com", want: "HTTP/1.1 to api.example.com.", asked: "CONNECT 203.0.113.9:80"},
		"a public address without TLS":     {url: "http://203.0.113.9/a", want: "to 203.0.113.9.", asked: "GET http://203.0.113.9/a"},
		"another name's certificate":       {url: "https://wrong-name.test", want: "certificate is valid for", asked: "CONNECT 203.0.113.9:443"},
		"a first address that is down":     {url: "https://two.example.com", want: "to two.example.com.", asked: "CONNECT 203.0.113.52:443, CONNECT 203.0.113.9:443"},
		"a name that changes its answer":   {url: "http://flips.example.com", want: "to flips.example.com.", asked: "CONNECT 203.0.113.9:80"},
		"a name that is partly private":    {url: "https://mixed.example.com", want: "to mixed.example.com.", asked: "CONNECT 203.0.113.9:443"},
		"a private name":                   {url: "https://inside.example.com", want: refused},
		"a private address":                {url: "https://10.0.0.7", want: refused},
		"a private address without TLS":    {url: "http://[::ffff:10.0.0.7]", want: refused},
		"a private name that is allowed":   {url: "https://inside.example.com", allowPrivate: true, want: "to inside.example.com.", asked: "CONNECT 10.0.0.7:443"},
		"a name that is never allowed":     {url: "https://reserved.example.com", allowPrivate: true, want: "never calls"},
		"a redirect to a private name":     {url: "https://api.example.com?to=http://inside.example.com", want: refused, asked: "CONNECT 203.0.113.9:443"},
		"the proxy's own address":          {url: "http://127.0.0.1:PROXY", want: refused},
		"the proxy by another name":        {url: "http://here.example.com:PROXY", resolves: "*", want: refused},
		"a name for loopback, if allowed":  {url: "http://here.example.com:SITE", resolves: "*", allowPrivate: true, want: "to here.example.com:"},
		"a name in NO_PROXY":               {url: "https://api.example.com", noProxy: ".example.com", want: "a direct call to 203.0.113.9:443"},
		"a private name in NO_PROXY":       {url: "https://inside.example.com", noProxy: ".example.com", want: refused},
		"a name in a range of NO_PROXY":    {url: "https://inside.example.com", noProxy: "10.0.0.0/8", allowPrivate: true, want: "a direct call to 10.0.0.7:443"},
		"a proxy that allows only names":   {url: "https://denied.example.com", want: "(status 403); if it must be asked for denied.example.com by name, add that to --proxy-resolves", asked: "CONNECT 203.0.113.43:443"},
		"a name that only the proxy knows": {url: "https://far.example.com", resolves: "other.example.com", allowPrivate: true, want: "add it to --proxy-resolves"},
		"a listed name":                    {url: "https://denied.example.com", resolves: "example.com", want: "to denied.example.com.", asked: "CONNECT denied.example.com:443"},
		"a listed, unknown name":           {url: "http://far.example.com/a", resolves: "example.com", want: "to far.example.com.", asked: "GET http://far.example.com/a"},
		"a listed, partly private name":    {url: "https://mixed.example.com", resolves: "*", want: refused},
		"a listed, private name":           {url: "http://inside.example.com", resolves: "*", want: refused},
		"an address that looks like none":  {url: "http://0x7f.1", resolves: "*", want: "no such host"},
		"the proxy's own machine":          {url: "http://a.LocalHost", resolves: "*", want: "no such host"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNetwork(t)
			portOf := func(address string) string { return address[strings.LastIndex(address, ":")+1:] }
			address := strings.NewReplacer("PROXY", portOf(n.httpProxy.URL), "SITE", portOf(n.plainSite.URL)).Replace(test.url)
			via := withPassword(n.httpProxy, proxyPassword)
			answer, err := n.get(httpproxy.Config{HTTPProxy: via, HTTPSProxy: via, NoProxy: test.noProxy}, test.resolves, test.allowPrivate, address)
			if got := fmt.Sprint(answer, err); !strings.Contains(got, test.want) || strings.Contains(got, proxyPassword) {
				t.Errorf("got %s, want %s", got, test.want)
			}
			if _, isRefusal := errors.AsType[Refusal](err); test.want == refused && !isRefusal {
				t.Errorf("the error is no Refusal: %v", err)
			}
			if n.askedOfProxy() != test.asked {
				t.Errorf("the proxy was asked %q, want %q", n.askedOfProxy(), test.asked)
			}
		})
	}
}

func TestEachSchemeHasItsOwnProxyOfAnyKind(t *testing.T) {
	n := newNetwork(t)
	overTLS := withPassword(n.tlsProxy, proxyPassword)
	for _, test := range []struct {
		config    httpproxy.Config
		url, want string
	}{
		{httpproxy.Config{HTTPSProxy: overTLS}, "https://api.example.com", "to api.example.com."},
		{httpproxy.Config{HTTPSProxy: overTLS}, "http://api.example.com", "a direct call"},
		{httpproxy.Config{HTTPProxy: overTLS}, "http://203.0.113.9", "to 203.0.113.9."},
		{httpproxy.Config{HTTPProxy: overTLS}, "https://api.example.com", "a direct call"},
		{httpproxy.Config{HTTPProxy: n.startSOCKS()}, "http://api.example.com", "to api.example.com."},
	} {
		if answer, err := n.get(test.config, "", false, test.url); !strings.Contains(fmt.Sprint(answer, err), test.want) {
			t.Errorf("%s with %+v: got %q and %v", test.url, test.config, answer, err)
		}
	}
	if want := "CONNECT 203.0.113.9:443, GET http://203.0.113.9/, SOCKS 203.0.113.9:80"; n.askedOfProxy() != want {
		t.Errorf("the proxies were asked %q", n.askedOfProxy())
	}
}

func TestNoErrorHoldsTheProxysPassword(t *testing.T) {
	n := newNetwork(t)
	n.tlsProxy.Close()
	host := n.httpProxy.Listener.Addr().String()
	for via, want := range map[string]string{
		withPassword(n.tlsProxy, proxyPassword):                 "the proxy was not reached",
		"me:" + url.QueryEscape("/"+proxyPassword) + "@" + host: "status 407",
		withPassword(n.httpProxy, proxyPassword+"/x"):           "HTTPS_PROXY must be",
		withPassword(n.httpProxy, "7#"+proxyPassword):           "HTTPS_PROXY must be",
		"ftp://me:" + proxyPassword + "@" + host:                "HTTPS_PROXY must be",
	} {
		_, err := n.get(httpproxy.Config{HTTPSProxy: via}, "", false, "https://api.example.com")
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, proxyPassword) {
			t.Errorf("with %s: %v", via, err)
		}
	}
}
