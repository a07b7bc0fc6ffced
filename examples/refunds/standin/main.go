// Command standin plays the two outside services of the refunds example: a payment provider with one charge, and Slack.
//
//	standin serve <host:port>   answers the API and the incoming webhook, and prints what they get
//	standin warn <url>          sends a signed fraud warning, always the same one, to a webhook
package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"html"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	apiKey        = "standin-key"
	signingSecret = "standin-signing-secret"
	chargeID      = "ch_1042"
	chargeCents   = 8900
)

func main() {
	commands := map[string]func(string) error{"serve": serve, "warn": warn}
	if len(os.Args) != 3 || commands[os.Args[1]] == nil {
		log.Fatal("usage: standin serve <host:port> | standin warn <url>")
	}
	if err := commands[os.Args[1]](os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func serve(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	p := &provider{refunds: map[string]int{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/charges/"+chargeID, p.withKey(p.getCharge))
	mux.HandleFunc("POST /v1/refunds", p.withKey(p.createRefund))
	mux.HandleFunc("POST /slack", printMessage)
	fmt.Printf("The stand-in is at http://%s\n", listener.Addr())
	return (&http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}).Serve(listener)
}

// A provider pays whatever it is asked to, so only the workflow keeps a charge from being refunded twice.
type provider struct {
	mu sync.Mutex
	// refunds has the cents of each refund, by its idempotency key.
	refunds map[string]int
}

func (p *provider) withKey(answer func(*http.Request) map[string]any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+apiKey {
			http.Error(w, "The API key is wrong.", http.StatusUnauthorized)
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer(r)) // The client may have left.
	}
}

func (p *provider) getCharge(*http.Request) map[string]any {
	fmt.Println("Payments: looked up", chargeID)
	var refunded int
	for _, cents := range p.refunds {
		refunded += cents
	}
	return map[string]any{"id": chargeID, "amount": chargeCents, "amount_refunded": refunded, "currency": "eur"}
}

func (p *provider) createRefund(r *http.Request) map[string]any {
	key := r.Header.Get("Idempotency-Key")
	if _, repeated := p.refunds[key]; !repeated || key == "" {
		p.refunds[key], _ = strconv.Atoi(r.FormValue("amount"))
		fmt.Println("Payments: refunded", p.refunds[key], "cents of", r.FormValue("charge"))
	}
	return map[string]any{"object": "refund", "amount": p.refunds[key], "status": "succeeded"}
}

func printMessage(w http.ResponseWriter, r *http.Request) {
	var message struct {
		Blocks []struct{ Text struct{ Text string } }
	}
	if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
		http.Error(w, "invalid_payload", http.StatusBadRequest)
		return
	}
	var lines []string
	for _, block := range message.Blocks {
		lines = append(lines, strings.Split(html.UnescapeString(block.Text.Text), "\n")...)
	}
	fmt.Println("Slack:", strings.Join(lines, "\nSlack: "))
	fmt.Fprint(w, "ok")
}

// warn signs the event as Stripe does, and waits for the session's outcome.
func warn(url string) error {
	const event = `{"id": "evt_1", "type": "radar.early_fraud_warning.created", "data": {"object": {"charge": "` + chargeID + `"}}}`
	request, err := http.NewRequest(http.MethodPost, url+"?wait=true", strings.NewReader(event))
	if err != nil {
		return err
	}
	now := time.Now().Unix()
	mac := hmac.New(sha256.New, []byte(signingSecret))
	fmt.Fprintf(mac, "%d.%s", now, event)
	request.Header.Set("Stripe-Signature", fmt.Sprintf("t=%d,v1=%x", now, mac.Sum(nil)))
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	fmt.Println(response.Status)
	return nil
}
