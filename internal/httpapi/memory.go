package httpapi

import (
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
)

// What all requests of this process may take together. A request that needs less than
// smallBytes of either is not counted, so large ones never hold up the ordinary ones.
const (
	// bodyBudget is for the bodies that are held whole. It has room for the largest, a git push.
	bodyBudget = 160 << 20
	// decodeBudget is for what those bodies take once they are decoded.
	decodeBudget = 96 << 20
	smallBytes   = 256 << 10
)

var (
	bodyMemory   = semaphore.NewWeighted(bodyBudget)
	decodeMemory = semaphore.NewWeighted(decodeBudget)
)

// A share is what one request holds of the budgets.
type share struct {
	// mu orders releases: an MCP call makes its own from another goroutine.
	mu                      sync.Mutex
	received, body, decoded int64
}

func (s *share) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.body > 0 {
		bodyMemory.Release(s.body)
	}
	if s.decoded > 0 {
		decodeMemory.Release(s.decoded)
	}
	s.received, s.body, s.decoded = 0, 0, 0
}

// readAll reads what is to be held in memory. Bytes count as they arrive, so a
// sender cannot take the budget by announcing a body that it never sends.
func (c *call) readAll(body io.Reader) ([]byte, error) {
	return io.ReadAll(meteredBody{body, &c.w.share})
}

type meteredBody struct {
	io.Reader
	share *share
}

func (b meteredBody) Read(into []byte) (int, error) {
	n, err := b.Reader.Read(into)
	b.share.received += int64(n)
	if owed := b.share.received - smallBytes - b.share.body; owed > 0 {
		// Waiting here could go on for ever, with the budget held by bodies that are all half read.
		if !bodyMemory.TryAcquire(owed) {
			refusal := problem.New(http.StatusServiceUnavailable, "server.busy", "The server is taking too many large requests at once. Send this one again.")
			refusal.RetryAfter = time.Second
			return 0, refusal
		}
		b.share.body += owed
	}
	return n, err
}

// awaitRoomToDecode is called once for a request, with all that it will decode. The
// room is held until the answer begins, or the request starts to wait for a session.
func (c *call) awaitRoomToDecode(data []byte) error {
	const copies = 4 // the decoder's buffer, the strings, the text that is stored, and the driver's copy
	need, count := int64(len(data))*copies, value.CountText(data)
	if count.Check() == nil { // otherwise it is refused before it is decoded
		need += count.Memory()
	}
	if need < smallBytes {
		return nil
	}
	need = min(need, decodeBudget)
	if err := decodeMemory.Acquire(c, need); err != nil {
		return err
	}
	c.w.share.decoded += need
	return nil
}

func (c *call) releaseMemory() { c.w.share.release() }

// checkCount refuses JSON that would take too much memory for its size.
func checkCount(data []byte) error {
	if err := value.CountText(data).Check(); err != nil {
		return problem.TooLarge("The body %v. Send large data as a file.", err)
	}
	return nil
}

// readFields reads a firing's body, or a part of it, that is not a file.
func (c *call) readFields(body io.Reader, room int) ([]byte, error) {
	data, err := c.readAll(io.LimitReader(body, int64(room)+1))
	if len(data) > room {
		return nil, problem.TooLarge("Apart from its files, the body is larger than the limit of 4 MiB. Send large content as a file.")
	}
	return data, err
}
