package resttools

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
)

const readAndPay = `{ /orders: { get: { operationId: read }, post: { operationId: pay } } }`

func outcomeOf(text string, err error) string {
	_, outage := errors.AsType[*model.Outage](err)
	return fmt.Sprintf("unknown=%t outage=%t %s%v", errors.Is(err, engine.ErrUnknownEffect), outage, text, err)
}

func TestAnswers(t *testing.T) {
	const plain, unknown, unanswered = "unknown=false outage=false ", "unknown=true outage=false ", "unknown=true outage=true "
	elsewhere := newShop(t, readAndPay, "")
	for name, c := range map[string]struct {
		answer    http.HandlerFunc
		read, pay string
	}{
		"JSON":          {answers(201, "application/json", `{"id":9007199254740993}`), plain + `{"id":9007199254740993}<nil>`, ""},
		"no content":    {answers(204, "", "", "Location", "/orders/7"), plain + `{"status":204,"location":"/orders/7"}`, ""},
		"a charset":     {answers(200, "text/csv; charset=iso-8859-1", "M\xfcller"), plain + "Müller", ""},
		"a refusal":     {answers(402, "application/json", `{"error":"declined"}`), plain + `connection 'shop' answered with status 402: {"error":"declined"}`, ""},
		"a fault":       {answers(500, "text/plain", "Oops"), plain + "connection 'shop' answered with status 500: Oops", unknown + "connection 'shop' answered with status 500: Oops"},
		"a gateway":     {answers(504, "", ""), plain + "connection 'shop' answered with status 504", unanswered},
		"a hang-up":     {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, unanswered, ""},
		"half a body":   {answers(200, "application/json", "{", "Content-Length", "9"), unanswered, plain + `{"status":200,"warning":"The call succeeded`},
		"a long limit":  {answers(429, "", "", "Retry-After", "120"), "unknown=false outage=true connection 'shop' answered with status 429", ""},
		"another host":  {answers(307, "", "", "Location", elsewhere.server.URL+"/x?signed=1"), plain + "connection 'shop' answered with status 307: it redirects to " + elsewhere.server.URL + "/x, which", ""},
		"a new page":    {answers(303, "", "", "Location", elsewhere.server.URL+"/orders/7"), plain + "connection 'shop' answered with status 303", unknown + "connection 'shop' answered with status 303"},
		"a found page":  {answers(302, "", "", "Location", elsewhere.server.URL+"/orders/7"), plain + "connection 'shop' answered with status 302", unknown + "connection 'shop' answered with status 302"},
		"a huge answer": {answers(200, "text/plain", strings.Repeat("x", maxAnswerBytes+1)), "limit of 32 MiB", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, readAndPay, "")
			s.become(c.answer)
			s.has(outcomeOf(s.run("read", "{}")), c.read)
			s.has(outcomeOf(s.run("pay", "{}")), cmp.Or(c.pay, c.read))
		})
	}
	elsewhere.has(len(elsewhere.requests()), "0")
}

func TestAShortRateLimitAndARedirectAreSeenThrough(t *testing.T) {
	s := newShop(t, readAndPay, "")
	s.become(func(w http.ResponseWriter, r *http.Request) {
		[]http.HandlerFunc{
			answers(429, "", "", "Retry-After", time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat)),
			answers(308, "", "", "Location", "/v3/orders"),
			answers(200, "text/plain", "Paid"),
		}[len(s.requests())-1](w, r)
	})
	s.has(s.sent("pay", "{}"), "POST /v3/orders\n", "Idempotency-Key: k-1\n", "Bearer "+testSecret)
}

// Given the chance, net/http would send a request with an Idempotency-Key again when a used connection breaks.
func TestABrokenConnectionDoesNotSendACallTwice(t *testing.T) {
	s := newShop(t, `{ /orders: { post: { operationId: pay, parameters: [{ name: X-Idempotency-Key, in: header, required: true }] } } }`, "")
	s.has(s.sent("pay", "{}"), "\nIdempotency-Key: k-1\n", "\nX-Idempotency-Key: k-1\n")
	s.become(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	s.has(outcomeOf(s.run("pay", "{}")), "unknown=true")
	s.has(len(s.requests()), "1")
}

func TestAGetThatActsIsSentOnceAndNeverAsAProbe(t *testing.T) {
	s := newShop(t, `{ /pay: { get: { operationId: pay } } }`, "acts: [pay]")
	s.has(s.tools["pay"].ReadOnly, "false")
	s.has(s.sent("pay", "{}"), "GET /v2/pay\n", "\nIdempotency-Key: k-1\n", "!Content-Length")
	s.has(s.requests()[0].TransferEncoding, "[]")
	s.become(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	s.has(outcomeOf(s.run("pay", "{}")), "unknown=true")
	s.has(len(s.requests()), "1")

	s.become(answers(200, "text/plain", "Hello"))
	s.has(fmt.Sprint(s.Probe(t.Context(), s.document)), "may still be wrong")
	s.has(s.requests()[0].RequestURI, "!pay")
}

func TestAServiceThatIsDownIsAnOutage(t *testing.T) {
	s := newShop(t, readAndPay, "")
	s.server.Close()
	s.has(outcomeOf(s.run("pay", "{}")), "unknown=false outage=true")
}

func TestWhichToolsAct(t *testing.T) {
	s := newShop(t, `{ /a: { get: {}, head: {}, delete: {}, post: { operationId: orders/search }, put: { operationId: refund } } }`, "readOnly: [orders/search]\nidempotent: [shop__refund]")
	for name, want := range map[string]string{"get_a": "true false", "head_a": "true false", "delete_a": "false false", "orders_search": "true false", "refund": "false true"} {
		s.has(fmt.Sprint(s.tools[name].Outside, s.tools[name].ReadOnly, s.tools[name].Idempotent), "true "+want)
	}
}

func TestAProbeOnlyReads(t *testing.T) {
	s := newShop(t, readAndPay, "")
	s.has(fmt.Sprint(s.Probe(t.Context(), s.document)), "GET /orders answered with status 200", "!ok")
	s.become(answers(401, "text/plain", "No such key: "+testSecret))
	s.has(fmt.Sprint(s.Probe(t.Context(), s.document)), "status 401: No such key: [hidden]")
	s = newShop(t, `{ /orders: { post: {} } }`, "")
	s.has(fmt.Sprint(s.Probe(t.Context(), s.document)), "may still be wrong")
	s.has(s.requests()[0].Method+" "+s.requests()[0].RequestURI, "GET /v2")
}
