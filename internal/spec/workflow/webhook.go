package workflow

import (
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// The names that a webhook's when starts from.
const (
	PayloadRoot = "payload"
	HeadersRoot = "headers"
)

var webhookKeys = []string{"when", "dedupe", "status"}

// A Webhook has the keys that only a trigger of the type webhook takes. Each is zero if it is absent.
type Webhook struct {
	// When must hold for a request, or the request is acknowledged and dropped.
	When Conditions
	// A redelivery is known by the header DedupeHeader, or by the payload's value at DedupePath.
	DedupeHeader string
	DedupePath   value.Path
	// Status is the HTTP status with which a request is acknowledged.
	Status int
}

// ownsKey reports whether a trigger's key is read into its Webhook. A host that declares the key keeps it.
func (p *parser) ownsKey(trigger *Trigger, key string) bool {
	return trigger.Type() == WebhookTrigger && slices.Contains(webhookKeys, key) && !slices.Contains(p.hostKeys, key)
}

func (p *parser) readWebhookKey(w *Webhook, entry *yamldoc.Field) {
	switch entry.Key {
	case "when":
		w.When = p.readConditions(entry, []string{PayloadRoot, HeadersRoot})
	case "dedupe":
		if path := readPath(entry, value.ParseFieldPath); len(path) == 2 && path[0] == "header" {
			w.DedupeHeader = path[1]
		} else {
			w.DedupePath = path
		}
	case "status":
		status, ok := entry.Int(0)
		if ok && status != 200 && status != 202 {
			entry.Expected("200 or 202")
		}
		w.Status = status
	}
}
