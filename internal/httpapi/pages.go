package httpapi

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/web"
)

// The links that people are sent. A token follows each.
const (
	SetupPath  = "/setup/"
	InvitePath = "/invite/"
)

// The nonce is for the style sheet that the code editor makes. Chromium itself writes a style attribute
// when someone types over coloured text there.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-%s'; style-src-attr 'unsafe-inline'; " +
	"img-src 'self' blob: data:; font-src 'self'; connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"

// The system's table of types is not asked, since a wrong one there would stop every script.
var assetTypes = map[string]string{
	".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml", ".woff2": "font/woff2", ".txt": plainText,
}

func (s *Server) pageRoutes() { s.serveApp(web.Build()) }

func (s *Server) serveApp(build fs.FS) {
	s.index, _ = fs.ReadFile(build, "index.html")
	for _, route := range []string{
		"/{$}", SetupPath + "{token}", InvitePath + "{token}", "/agents", "/agents/", "/inbox", "/kits", "/kits/", "/settings", "/settings/",
	} {
		s.page("GET "+route, func(c *call) error {
			c.sendPage(http.StatusOK, "")
			return nil
		})
	}
	var compressed sync.Map
	for _, route := range []string{"/assets/{file}", "/favicon.svg", "/licenses.txt"} {
		s.handle("GET "+route, func(c *call) error { return c.sendAsset(build, &compressed) })
	}
}

// page has the app show a refusal, for a route that a browser goes to itself.
func (s *Server) page(pattern string, work func(*call) error) {
	s.handle(pattern, func(c *call) error {
		err := work(c)
		if refusal, ok := errors.AsType[*problem.Problem](err); ok {
			c.sendPage(refusal.Status, refusal.Detail)
			return nil
		}
		return err
	})
}

func (c *call) sendPage(status int, refusal string) {
	nonce := rand.Text()
	c.w.Header().Set("Content-Security-Policy", fmt.Sprintf(pagePolicy, nonce))
	head, body, _ := bytes.Cut(c.server.index, []byte("</head>"))
	c.send(status, "text/html; charset=utf-8", fmt.Appendf(nil,
		`%s<meta property="csp-nonce" nonce="%s"><meta name="refusal" content="%s"></head>%s`, head, nonce, html.EscapeString(refusal), body))
}

// sendAsset compresses a file when it is first asked for, which keeps the start quick.
func (c *call) sendAsset(build fs.FS, compressed *sync.Map) error {
	name, header := strings.TrimPrefix(c.r.URL.Path, "/"), c.w.Header()
	content, err := fs.ReadFile(build, name)
	if err != nil {
		return problem.NotFound("asset", name)
	}
	header.Set("Cache-Control", "public, max-age=3600")
	if path.Dir(name) == "assets" {
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	header.Set("Vary", "Accept-Encoding")
	if path.Ext(name) != ".woff2" && strings.Contains(c.r.Header.Get("Accept-Encoding"), "gzip") {
		once, _ := compressed.LoadOrStore(name, sync.OnceValue(func() []byte { return gzipped(content) }))
		header.Set("Content-Encoding", "gzip")
		c.send(http.StatusOK, assetType(name), once.(func() []byte)())
		return nil
	}
	c.send(http.StatusOK, assetType(name), content)
	return nil
}

func assetType(name string) string {
	return cmp.Or(assetTypes[path.Ext(name)], "application/octet-stream")
}

func gzipped(content []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write(content) // a buffer takes everything
	_ = writer.Close()
	return out.Bytes()
}
