package egress

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

// The rule is tested as a function: nothing here is dialled.
func TestJudge(t *testing.T) {
	for kind, addresses := range map[string]string{
		"public":  "203.0.113.9 2001:db8::1 ::ffff:203.0.113.9 64:ff9b::203.0.113.9 172.32.0.1",
		"private": "127.0.0.1 127.9.9.9 ::1 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 fd12::1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1::1",
		"never":   "169.254.169.254 ::ffff:169.254.0.1 64:ff9b::169.254.0.1 2002:a9fe:1:: fe80::1 fe80::1%eth0 fd00:ec2::254 100.100.100.200 0.0.0.0 0.1.2.3 :: 224.0.0.1 ff02::1 255.255.255.255",
	} {
		for text := range strings.FieldsSeq(addresses) {
			strict, lenient := Judge(netip.MustParseAddr(text), false), Judge(netip.MustParseAddr(text), true)
			if (strict == nil) != (kind == "public") || (lenient == nil) != (kind != "never") {
				t.Errorf("%s is %s: %v; %v", text, kind, strict, lenient)
			}
			if strict != nil && !strings.Contains(strict.Error(), "--allow-private-network") {
				t.Errorf("the flag is not named: %v", strict)
			}
		}
	}
}

func TestOrigin(t *testing.T) {
	for address, want := range map[string]string{
		" HTTPS://API.Example.com:443/v1?x ": "https://api.example.com", "http://example.com:443": "http://example.com:443", "http://[::1]:80": "http://[::1]",
		"example.com": "", "https://a@example.com": "", "file:///etc": "", "https://": "",
	} {
		if got, _ := Origin(address); got != want {
			t.Errorf("%q gives %q, want %q", address, got, want)
		}
	}
}

func TestARedirectDoesNotTakeACredentialElsewhere(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was called") }))
	defer elsewhere.Close()
	origin := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer origin.Close()
	response, err := (&http.Client{Transport: Only(origin.URL, Transport(true, Proxy{}))}).Get(origin.URL)
	if err == nil {
		response.Body.Close()
	}
	if _, refused := errors.AsType[Refusal](err); !refused {
		t.Errorf("got %v", err)
	}
}

func TestAMachineIsDeniedWhatTheServerIs(t *testing.T) {
	for _, allowPrivate := range []bool{false, true} {
		denied := ranges(Denied(allowPrivate))
		for network := range 1 << 16 {
			for _, rest := range [][2]byte{{0, 1}, {100, 200}} {
				address := netip.AddrFrom4([4]byte{byte(network >> 8), byte(network), rest[0], rest[1]})
				if !address.IsLoopback() && denied.hold(address) != (Judge(address, allowPrivate) != nil) {
					t.Fatalf("the rules differ on %s, with allowPrivate %v", address, allowPrivate)
				}
			}
		}
	}
}
