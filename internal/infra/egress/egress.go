// Package egress decides where the server may call. It judges the address that is dialled,
// or that the operator's proxy is asked for, so neither a name nor a redirect leads around it.
package egress

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// A Refusal is a call that was not made.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Unwrap tells a client that trying again will not help.
func (Refusal) Unwrap() error { return fs.ErrPermission }

var (
	// never adds the metadata services that are not link-local, and ranges with no host.
	never = prefixes("0.0.0.0/8", "100.100.100.200/32", "fd00:ec2::254/128", "240.0.0.0/4")
	// inside adds the ranges that are private in practice.
	inside = prefixes("100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "fec0::/10", "64:ff9b:1::/48", "::/96")
	nat64  = prefixes("64:ff9b::/96")
	sixTo4 = prefixes("2002::/16")
)

type ranges []netip.Prefix

func prefixes(texts ...string) (r ranges) {
	for _, text := range texts {
		r = append(r, netip.MustParsePrefix(text))
	}
	return r
}

func (r ranges) hold(address netip.Addr) bool {
	return slices.ContainsFunc(r, func(p netip.Prefix) bool { return p.Contains(address) })
}

// Judge is the rule.
func Judge(address netip.Addr, allowPrivate bool) error {
	target := address.WithZone("").Unmap()
	if bytes := target.As16(); nat64.hold(target) {
		target = netip.AddrFrom4([4]byte(bytes[12:]))
	} else if sixTo4.hold(target) {
		target = netip.AddrFrom4([4]byte(bytes[2:6]))
	}
	switch {
	case never.hold(target) || !target.IsGlobalUnicast() && !target.IsLoopback():
		return Refusal(fmt.Sprintf("%s is a link-local or reserved address, which the server never calls, even with --allow-private-network", address))
	case !allowPrivate && (target.IsPrivate() || target.IsLoopback() || inside.hold(target)):
		return Refusal(fmt.Sprintf("%s is a private or loopback address; start the server with --allow-private-network to call it", address))
	}
	return nil
}

// Denied is the rule for a network that carries only IPv4, as ranges.
func Denied(allowPrivate bool) []netip.Prefix {
	denied := slices.Concat(never, prefixes("169.254.0.0/16", "224.0.0.0/4"))
	if !allowPrivate {
		denied = slices.Concat(denied, inside, prefixes("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"))
	}
	return slices.DeleteFunc(denied, func(p netip.Prefix) bool { return !p.Addr().Is4() })
}

// Origin gives the scheme, host and port of an address in one spelling.
func Origin(address string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return "", errors.New("an origin is a scheme, a host and perhaps a port, such as https://api.example.com")
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(u.Host), usualPort), ":"), nil
}

// Only keeps requests that carry a credential at its origin.
func Only(origin string, transport http.RoundTripper) http.RoundTripper {
	return bound{origin, transport}
}

type bound struct {
	origin    string
	transport http.RoundTripper
}

func (b bound) RoundTrip(request *http.Request) (*http.Response, error) {
	if target, _ := Origin(request.URL.String()); target != b.origin {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, Refusal(fmt.Sprintf("the credential is for %s, and is not sent to %s", b.origin, request.URL.Host))
	}
	return b.transport.RoundTrip(request)
}
