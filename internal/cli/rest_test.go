package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/service/connections"
	"github.com/archmax/archmax/internal/testenv"
)

const bankDocument = `openapi: 3.0.3
paths:
  /balance: { get: { operationId: balance } }
  /payments: { post: { operationId: pay, requestBody: { content: { application/x-www-form-urlencoded: {} } } } }
  /receipt: { get: { operationId: receipt } }
  /receipts: { put: { operationId: file, requestBody: { content: { application/pdf: {} } } } }
  /unwanted: { delete: {} }`

// A restBank books a payment once for each idempotency key. It holds back its answer to the first request.
type restBank struct {
	paying, dead chan struct{}

	mu       sync.Mutex
	requests int
	booked   map[string]string
	filed    string
}

func (b *restBank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case r.URL.Path == "/openapi.yaml":
		fmt.Fprint(w, bankDocument)
	case r.Header.Get("Authorization") != "Bearer kept-secret":
		http.Error(w, "Who are you?", http.StatusUnauthorized)
	case r.URL.Path == "/receipt":
		fmt.Fprint(w, "%PDF-1.7 receipt")
	case r.URL.Path == "/receipts":
		b.filed = string(body)
	case r.URL.Path == "/payments":
		b.booked[r.Header.Get("Idempotency-Key")] = string(body)
		if b.requests++; b.requests == 1 {
			close(b.paying)
			<-b.dead
		}
		fmt.Fprint(w, "paid")
	}
}

func TestAServerThatDiesDuringAnIdempotentPaymentPaysOnceAndCompletes(t *testing.T) {
	const spec = `
instructions: Work.
states:
  review: { type: human, triggers: { manual: }, instructions: Pay it?, transitions: [{ to: pay, type: approve, description: Yes }] }
  pay: { instructions: Pay now., tools: { allow: [bank__pay, bank__receipt, bank__file] } }
`
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		d, ctx := deploy(t, "ARCHMAX_DATABASE="+database), context.Background()
		bank := &restBank{paying: make(chan struct{}), dead: make(chan struct{}), booked: map[string]string{}}
		server := httptest.NewServer(bank)
		defer server.Close()
		choose := func(env string, operations ...string) error {
			return d.post(env+"/openapi/import", map[string]any{"url": server.URL + "/openapi.yaml", "operations": operations, "file": "apis/bank.yaml", "replace": true})
		}
		d.check(choose(mainEnv, "balance", "pay", "receipt", "file"))
		keys := map[string]any{"kind": "openapi", "spec": "apis/bank.yaml", "baseUrl": server.URL, "credential": "bank-key", "idempotent": []string{"pay"}}
		d.check(d.api.Call(ctx, http.MethodPut, mainEnv+"/connections/bank", keys, nil))
		for _, secret := range []string{"wrong-secret", "kept-secret"} {
			var tested connections.ConnectionTest
			d.check(d.api.Call(ctx, http.MethodPut, mainEnv+"/credentials/bank-key", map[string]any{"value": secret, "origin": server.URL}, nil))
			d.check(d.api.Send(ctx, client.Request{Method: http.MethodPost, Path: mainEnv + "/connections/bank/test"}, &tested))
			if tested.OK != (secret == "kept-secret") || len(tested.Tools) != 4 {
				t.Errorf("with %s: %+v", secret, tested)
			}
		}
		d.runs(spec, testenv.Model(t, func(call testenv.ModelCall) testenv.ModelAnswer {
			results := call.Text("tool")
			_, rest, downloaded := strings.Cut(results, `"file":`)
			switch file, _, _ := strings.Cut(rest, ","); {
			case !strings.Contains(call.Text("system"), "Pay now.") || strings.Count(results, `"status":200`) == 2 || strings.Contains(results, "Error"):
				return testenv.ModelAnswer{Say: "That is all."}
			case downloaded:
				return testenv.ModelAnswer{Tool: "bank__file", Args: `{"body":` + file + `}`}
			case strings.Contains(results, "paid"):
				return testenv.ModelAnswer{Tool: "bank__receipt", Args: `{}`}
			}
			return testenv.ModelAnswer{Tool: "bank__pay", Args: `{"body":{"amount":40,"metadata":{"order":"A"}}}`}
		}))
		d.session("start billing work Go --session s")
		d.session("decide billing s pay --no-wait")
		<-bank.paying
		d.node.kill()
		close(bank.dead)
		d.start()
		d.session("events billing s", "!effect-unknown", "!Error")
		d.session("show billing s", "completed", "!may or may not")
		bank.mu.Lock()
		if got := fmt.Sprint(bank.booked); len(bank.booked) != 1 || bank.requests != 2 || !strings.Contains(got, "amount=40&metadata%5Border%5D=A") || bank.filed != "%PDF-1.7 receipt" {
			t.Errorf("%d requests booked %s, and filed %q", bank.requests, got, bank.filed)
		}
		bank.mu.Unlock()

		d.check(choose(mainEnv, "balance"))
		if err := d.post(mainEnv+"/publish", nil); !strings.Contains(fmt.Sprint(err), "would break the workflow work") {
			t.Errorf("a publish without the granted operations gave %v", err)
		}
	})
}
