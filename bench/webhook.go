package main

import (
	"fmt"
	"io"
	"slices"
	"time"
)

const (
	hookWorkflow = `states:
  answer:
    triggers: { ping: { type: webhook, message: text } }
    instructions: Say that you are done.
`
	// afterOutcome lets the server finish what it does for a firing after it has answered.
	afterOutcome = 300 * time.Millisecond
	webhooks     = 11
)

// measureWebhook reports what one webhook costs PostgreSQL, from its request to its outcome after one model call.
// Webhooks come one at a time, so none shares a commit with another. The first is not counted, since it fills the caches.
// The figures include whatever the server does in the background meanwhile, so the least is given beside the median.
func measureWebhook(table io.Writer, archmax string, p *postgres, _ int) error {
	var costs []cost
	_, err := measure(func(_ job, at place) (cost, error) {
		return withServer(archmax, at, map[string]string{"hook": hookWorkflow}, func(a api) (_ cost, err error) {
			costs, err = a.sendWebhooks(at.database)
			return cost{}, err
		})
	}, job{sessions: 1 + webhooks, calls: 1}, p)
	if err != nil {
		return err
	}
	least := costs[0]
	for _, c := range costs {
		least.statements, least.commits = min(least.statements, c.statements), min(least.commits, c.commits)
	}
	c := median(costs)
	fmt.Fprintf(table, "one-step webhook\tstatements\tcommits\t\nmedian\t%d\t%d\t\nleast\t%d\t%d\t\n", c.statements, c.commits, least.statements, least.commits)
	return nil
}

func (a api) sendWebhooks(d *database) ([]cost, error) {
	type trigger struct{ URL string }
	var triggers struct{ Items []trigger }
	if err := a.fetch("GET", environment+"/triggers", "", &triggers); err != nil {
		return nil, err
	}
	found := slices.IndexFunc(triggers.Items, func(t trigger) bool { return t.URL != "" })
	if found < 0 {
		return nil, fmt.Errorf("none of %d triggers has a URL", len(triggers.Items))
	}
	sender, costs := api{url: triggers.Items[found].URL, client: a.client}, make([]cost, 1+webhooks)
	for i := range costs {
		var err error
		if costs[i], err = d.during(func() error {
			defer time.Sleep(afterOutcome)
			return sender.call("POST", "?wait=true", `{"text": "Go"}`, `"reply":"done"`)
		}); err != nil {
			return nil, err
		}
	}
	return costs[1:], nil
}
