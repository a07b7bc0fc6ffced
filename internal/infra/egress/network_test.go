package egress

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/net/http/httpproxy"
)

const proxyPassword = "s3cr3t-of-the-proxy"

// A network has a name server, proxies and a site, all on loopback. Its other addresses exist only
// as text: the proxies note what they are asked for, and connect everything to the site.
type network struct {
	t                   *testing.T
	plainSite, tlsSite  *httptest.Server
	httpProxy, tlsProxy *httptest.Server
	resolver            *net.Resolver

	mu    sync.Mutex
	asked []string
	// lookups counts those of flips.example.com, which is public only for the first.
	lookups int
}

func newNetwork(t *testing.T) *network {
	n := &network{t: t}
	site := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		}
		fmt.Fprint(w, r.Proto, " to ", r.Host, r.Header.Get("Proxy-Authorization"), ".")
	})
	n.plainSite, n.tlsSite = httptest.NewServer(site), httptest.NewUnstartedServer(site)
	n.tlsSite.EnableHTTP2 = true
	n.tlsSite.StartTLS()
	n.httpProxy, n.tlsProxy = httptest.NewServer(n), httptest.NewTLSServer(n)
	for _, server := range []*httptest.Server{n.plainSite, n.tlsSite, n.httpProxy, n.tlsProxy} {
		t.Cleanup(server.Close)
	}
	n.startNameServer()
	return n
}

func (n *network) addressesOf(name string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if name == "flips.example.com." {
		if n.lookups++; n.lookups == 1 {
			return "203.0.113.9"
		}
		return "10.0.0.7"
	}
	return map[string]string{
		"api.example.com.": "203.0.113.9", "wrong-name.test.": "203.0.113.9", "denied.example.com.": "203.0.113.43", "two.example.com.": "203.0.113.52 203.0.113.9",
		"inside.example.com.": "10.0.0.7", "mixed.example.com.": "10.0.0.7 203.0.113.9", "reserved.example.com.": "240.0.0.1", "here.example.com.": "127.0.0.1",
	}[name]
}

func (n *network) startNameServer() {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() { server.Close() })
	n.resolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", server.LocalAddr().String())
	}}
	go func() {
		for packet := make([]byte, 1500); ; {
			size, from, err := server.ReadFrom(packet)
			var m dnsmessage.Message
			if err != nil || m.Unpack(packet[:size]) != nil {
				return
			}
			m.Response, m.RecursionAvailable = true, true
			if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
				for text := range strings.FieldsSeq(n.addressesOf(q.Name.String())) {
					header := dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}
					m.Answers = append(m.Answers, dnsmessage.Resource{Header: header, Body: &dnsmessage.AResource{A: netip.MustParseAddr(text).As4()}})
				}
			}
			answer, _ := m.Pack()
			_, _ = server.WriteTo(answer, from)
		}
	}()
}

func (n *network) note(request string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.asked = append(n.asked, request)
}

func (n *network) askedOfProxy() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(n.asked, ", ")
}

// ServeHTTP is the proxy. Its refusal repeats the password, as a careless one might.
func (n *network) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n.note(r.Method + " " + r.RequestURI)
	given, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Proxy-Authorization"), "Basic "))
	r.Header.Del("Proxy-Authorization")
	status := map[string]int{"203.0.113.43:443": http.StatusForbidden, "203.0.113.52:443": http.StatusBadGateway}[r.Host]
	if string(given) != "me:"+proxyPassword {
		status = http.StatusProxyAuthRequired
	}
	if status == 0 && r.Method != http.MethodConnect {
		n.plainSite.Config.Handler.ServeHTTP(w, r)
		return
	}
	client, _, _ := http.NewResponseController(w).Hijack()
	defer client.Close()
	if status != 0 {
		fmt.Fprintf(client, "HTTP/1.1 %d Not for %s\r\n\r\n", status, given)
		return
	}
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	n.connectToSite(client, r.Host)
}

// startSOCKS serves one connection to an IPv4 address, as RFC 1928 has it, and gives the proxy's URL.
func (n *network) startSOCKS() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() { listener.Close() })
	go func() {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		defer client.Close()
		var request [10]byte
		_, _ = io.ReadFull(client, request[:3])
		_, _ = client.Write([]byte{5, 0})
		_, _ = io.ReadFull(client, request[:])
		target := fmt.Sprint(net.IP(request[4:8]), ":", int(request[8])<<8|int(request[9]))
		n.note("SOCKS " + target)
		_, _ = client.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
		n.connectToSite(client, target)
	}()
	return "socks5://" + listener.Addr().String()
}

func (n *network) connectToSite(client net.Conn, target string) {
	site := n.plainSite
	if strings.HasSuffix(target, ":443") {
		site = n.tlsSite
	}
	conn, err := net.Dial("tcp", site.Listener.Addr().String())
	if err != nil {
		return
	}
	go func() {
		defer conn.Close()
		_, _ = io.Copy(conn, client)
	}()
	_, _ = io.Copy(client, conn)
}

func withPassword(proxy *httptest.Server, password string) string {
	return strings.Replace(proxy.URL, "://", "://me:"+password+"@", 1)
}

// get gives the site's answer or the error. Whatever goes wrong, it dials nothing but loopback.
func (n *network) get(c httpproxy.Config, resolves string, allowPrivate bool, address string) (string, error) {
	proxy, err := newProxy(c, resolves)
	if err != nil {
		return "", err
	}
	r := newRouter(allowPrivate, proxy, n.resolver)
	judge := r.direct.Control
	r.direct.Control = func(network, address string, conn syscall.RawConn) error {
		if err := judge(network, address, conn); err != nil || netip.MustParseAddrPort(address).Addr().IsLoopback() {
			return err
		}
		return fmt.Errorf("a direct call to %s", address)
	}
	transport, roots := r.transport(), n.tlsSite.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	defer transport.CloseIdleConnections()
	transport.TLSClientConfig, r.proxyTLS = &tls.Config{RootCAs: roots}, &tls.Config{RootCAs: roots}
	response, err := (&http.Client{Transport: transport}).Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
