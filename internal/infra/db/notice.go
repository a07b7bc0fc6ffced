package db

import "sync"

// A Notice tells those who wait for something that it may have happened. It is not stored,
// so it can only save them from polling often: what happened is in the tables.
type Notice struct {
	Topic, Text string
	// Remote means that another node sent it.
	Remote bool `json:"-"`
}

type listeners struct {
	mu      sync.RWMutex
	byTopic map[string][]func(Notice)
}

// Listen calls hear with each notice of a topic, for as long as the DB is open. hear must not block.
func (d *DB) Listen(topic string, hear func(Notice)) {
	d.listeners.mu.Lock()
	defer d.listeners.mu.Unlock()
	if d.listeners.byTopic == nil {
		d.listeners.byTopic = map[string][]func(Notice){}
	}
	d.listeners.byTopic[topic] = append(d.listeners.byTopic[topic], hear)
}

// Notify hands a notice to the listeners in this process.
func (d *DB) Notify(n Notice) {
	d.listeners.mu.RLock()
	all := d.listeners.byTopic[n.Topic]
	d.listeners.mu.RUnlock()
	for _, hear := range all {
		hear(n)
	}
}

// Notify sends a notice once the write has committed, and never if it fails.
func (t *Tx) Notify(topic, text string) {
	t.notices = append(t.notices, Notice{Topic: topic, Text: text})
}
