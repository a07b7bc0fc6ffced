package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/netip"
	"runtime/debug"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/wire"
)

// stallTime is how long a client may send or take nothing. A transfer as a whole has no limit.
const stallTime = time.Minute

// A call is one request. As a context it ends with the request.
type call struct {
	context.Context
	server *Server
	w      *response
	r      *http.Request
	// These are set as far as the route's permission and path go.
	caller *identity.Caller
	agent  *identity.OpenedAgent
	env    *content.EnvironmentRef
	cursor db.Cursor
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, work func(*call) error) {
	c := &call{Context: r.Context(), server: s, w: &response{ResponseWriter: w}, r: r}
	started := time.Now()
	err := c.guard(work)
	c.releaseMemory()
	refusal, refused := errors.AsType[*problem.Problem](err)
	var fault error
	switch {
	case err == nil || refused:
	case errors.Is(err, vault.ErrWrongKey):
		refusal = problem.New(http.StatusServiceUnavailable, "server.master_key", "This server's master key does not open the secret. After a rotation, restart it with the new key.")
	case db.IsFull(err):
		refusal, fault = diskFull(http.StatusInsufficientStorage), err
	case c.Err() != nil:
		refusal = problem.New(http.StatusRequestTimeout, "request.cancelled", "The request was cancelled.")
	default:
		refusal, fault = problem.New(http.StatusInternalServerError, "server.fault", "The server failed. Its log has the cause."), err
	}
	cutOff := refusal != nil && c.w.status != 0
	if refusal != nil && !cutOff {
		c.refuse(refusal)
	}
	s.observe(c, time.Since(started), refusal, fault)
	if cutOff {
		panic(http.ErrAbortHandler) // so that half an answer cannot pass for a whole one
	}
}

func (c *call) guard(work func(*call) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work(c)
}

func (c *call) refuse(p *problem.Problem) {
	header := c.w.Header()
	header.Del("ETag")
	if p.RetryAfter > 0 {
		header.Set("Retry-After", fmt.Sprint(math.Ceil(p.RetryAfter.Seconds())))
	}
	forGit := strings.HasPrefix(c.r.URL.Path, gitPrefix)
	if p.Status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", map[bool]string{true: "Basic", false: "Bearer"}[forGit]+` realm="archmax"`)
	}
	if forGit { // which shows only plain text
		c.send(p.Status, plainText, []byte(p.Detail+"\n"))
	} else {
		c.send(p.Status, "application/problem+json", append(value.JSON(p), '\n'))
	}
}

func (c *call) send(status int, contentType string, body []byte) {
	c.w.Header().Set("Content-Type", contentType)
	c.w.WriteHeader(status)
	_, _ = c.w.Write(body) // the client has gone, and there is nobody to tell
}

func (c *call) path(name string) string  { return c.r.PathValue(name) }
func (c *call) query(name string) string { return c.r.URL.Query().Get(name) }
func (c *call) flag(name string) bool    { return c.query(name) == "true" }

func (c *call) condition() wire.Condition {
	return wire.Condition{IfMatch: c.r.Header.Get("If-Match"), IfNoneMatch: c.r.Header.Get("If-None-Match")}
}

func (c *call) tag(hash any) { c.w.Header().Set("ETag", fmt.Sprintf(`"%s"`, hash)) }

// origin is where the client reached the server.
func (c *call) origin() string { return cmp.Or(c.server.PublicURL, "http://"+c.r.Host) }

// address is the client's. Behind a proxy on a private network, it is the one that the proxy saw.
func (c *call) address() string {
	peer, _ := netip.ParseAddrPort(c.r.RemoteAddr)
	address := peer.Addr().Unmap()
	if c.server.PublicURL != "" && (address.IsLoopback() || address.IsPrivate()) {
		hops := strings.Split(strings.Join(c.r.Header.Values("X-Forwarded-For"), ","), ",")
		if forwarded, err := netip.ParseAddr(strings.TrimSpace(hops[len(hops)-1])); err == nil {
			address = forwarded
		}
	}
	return address.WithZone("").String()
}

// body fails with a problem past the limit, and at once if the request says that it will.
func (c *call) body(limit int64) (io.Reader, error) {
	if c.r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	return requestBody{http.MaxBytesReader(c.w.ResponseWriter, c.r.Body, limit), http.NewResponseController(c.w)}, nil
}

func (c *call) readBody(limit int64) ([]byte, error) {
	body, err := c.body(limit)
	if err != nil {
		return nil, err
	}
	data, err := c.readAll(body)
	if err != nil {
		return nil, err
	}
	return data, c.awaitRoomToDecode(data)
}

func tooLarge(limit int64) error {
	return problem.TooLarge("The body is larger than this route's limit of %s.", strings.Replace(humanize.IBytes(uint64(limit)), ".0", "", 1))
}

type requestBody struct {
	limited    io.Reader
	connection *http.ResponseController
}

func (b requestBody) Read(into []byte) (int, error) {
	_ = b.connection.SetReadDeadline(time.Now().Add(stallTime))
	n, err := b.limited.Read(into)
	switch over, isOver := errors.AsType[*http.MaxBytesError](err); {
	case err == nil:
	case errors.Is(err, io.EOF):
		_ = b.connection.SetReadDeadline(time.Time{})
	case isOver:
		err = tooLarge(over.Limit)
	default:
		err = problem.New(http.StatusBadRequest, "body.incomplete", "The body stopped before its end, so nothing was saved. Send it again.")
	}
	return n, err
}

// A response remembers its status, and gives up on a client that has stopped reading.
type response struct {
	http.ResponseWriter
	status int
	// share is given back when the answer begins, since a stream can last for hours.
	share share
}

func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *response) WriteHeader(status int) {
	r.status = status
	r.share.release()
	r.ResponseWriter.WriteHeader(status)
}

func (r *response) Write(data []byte) (int, error) {
	r.status = cmp.Or(r.status, http.StatusOK)
	_ = http.NewResponseController(r.ResponseWriter).SetWriteDeadline(time.Now().Add(stallTime))
	return r.ResponseWriter.Write(data)
}
