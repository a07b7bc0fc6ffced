package egress

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"
)

const maxProxyAnswerBytes = 64 << 10

var errDenied = errors.New("the proxy does not allow a tunnel")

func (r *router) dialProxy(ctx context.Context, via *url.URL) (net.Conn, error) {
	conn, err := r.toProxy.DialContext(ctx, "tcp", via.Host)
	if err == nil && via.Scheme == "https" {
		conn, err = startTLS(ctx, conn, via.Hostname(), r.proxyTLS)
	}
	if err != nil {
		return nil, fmt.Errorf("the proxy was not reached: %w", err)
	}
	return conn, nil
}

// tunnel asks the proxy for a connection to a host:port. net/http can ask only for the URL's own host.
func (r *router) tunnel(ctx context.Context, via *url.URL, target string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*connectTimeout) // for our connection and the proxy's
	defer cancel()
	if isSOCKS(via) {
		socks, err := proxy.FromURL(via, r.toProxy)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", target)
	}
	conn, err := r.dialProxy(ctx, via)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	err = askForTunnel(conn, via.User, target)
	if !stop() {
		err = fmt.Errorf("the proxy did not connect to %s in time", target)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// askForTunnel quotes nothing of the proxy's answer but its status code, since the rest may repeat the password.
func askForTunnel(conn net.Conn, user *url.Userinfo, target string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{"User-Agent": {"archmax"}}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return fmt.Errorf("the proxy was not reached: %w", err)
	}
	// The buffer takes nothing from the tunnel, because in TLS and HTTP the client speaks first.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxProxyAnswerBytes)), request) //nolint:bodyclose // Its body is the tunnel.
	switch {
	case err != nil:
		return errors.New("the proxy gave no HTTP answer; check the scheme and the port in HTTPS_PROXY and HTTP_PROXY")
	case response.StatusCode/100 == 2:
		return nil
	case response.StatusCode == http.StatusProxyAuthRequired:
		return errors.New("the proxy wants a valid user and password (status 407); give them in HTTPS_PROXY and HTTP_PROXY")
	case response.StatusCode < http.StatusInternalServerError || response.StatusCode == http.StatusNotImplemented:
		return fmt.Errorf("%w to %s (status %d)", errDenied, target, response.StatusCode)
	}
	return fmt.Errorf("the proxy could not connect to %s (status %d)", target, response.StatusCode)
}
