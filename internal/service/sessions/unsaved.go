package sessions

import "time"

// flushDelay is how long an event, a record or a file waits to be saved along with another write, before it gets its own.
const flushDelay = 50 * time.Millisecond

// Emit queues an event to be stored. describe gives the event's JSON for its number. A state that is not empty becomes the
// session's current state.
func (l *Lease) Emit(state string, describe func(number int64) []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.emitted++; state != "" {
		l.state = state
	}
	l.unsaved = append(append(l.unsaved, describe(l.emitted)...), '\n')
	l.flushSoon()
}

// queueRecord has a record saved with the next write. The caller holds l.writing.
func (l *Lease) queueRecord(r record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil {
		l.unsavedRecords = append(l.unsavedRecords, r)
		l.flushSoon()
	}
	return l.failure
}

// queueFile has a small file saved with the next write, which is mostly the result of the call that wrote it.
func (l *Lease) queueFile(file *smallFile) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.commitIf(l.hasUnsavedFile); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unsavedFile = file
	l.flushSoon()
	return nil
}

// saveFile saves the queued file now. It must come before a query on the files.
func (l *Lease) saveFile() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.commitIf(l.hasUnsavedFile)
}

// Sync saves the queued records and file now, or waits for the write that has them. It must come before any other write
// of a file, before any outside effect, and before a request to a model.
func (l *Lease) Sync() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.commitIf(l.hasUnsavedWork)
}

func (l *Lease) hasUnsavedFile() bool { return l.unsavedFile != nil }
func (l *Lease) hasUnsavedWork() bool { return l.hasUnsavedFile() || len(l.unsavedRecords) > 0 }

// flushSoon starts the flusher. The caller holds l.mu.
func (l *Lease) flushSoon() {
	if l.flusher == nil {
		l.flusher = time.AfterFunc(flushDelay, l.flush)
	}
}

func (l *Lease) flush() {
	l.writing.Lock()
	defer l.writing.Unlock()
	_ = l.commitIf(func() bool { return len(l.unsaved) > 0 || l.hasUnsavedWork() }) // the next append reports a failure
}

// commitIf saves all that is queued if due, which is called under l.mu, says so. The caller holds l.writing.
func (l *Lease) commitIf(due func() bool) error {
	l.mu.Lock()
	isDue, failure := due(), l.failure
	l.mu.Unlock()
	if !isDue {
		return failure
	}
	return l.commit()
}

// takeProgress takes what is queued for the next write, or fails if the lease cannot write.
func (l *Lease) takeProgress() (progress, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := progress{records: l.unsavedRecords, events: l.unsaved, lastEvent: l.emitted, state: l.state, progressed: l.progressed, file: l.unsavedFile}
	if l.unsaved, l.unsavedRecords, l.unsavedFile = nil, nil, nil; l.flusher != nil {
		l.flusher.Stop()
		l.flusher = nil
	}
	return p, l.failure
}

// finish ends the lease if a write failed, and otherwise notes what it stored. The caller holds l.writing.
func (l *Lease) finish(p progress, err error) {
	if err != nil {
		l.Abandon(err)
		return
	}
	for _, r := range p.records {
		if r.journal == "" {
			l.tail.records = append(l.tail.records, r.data)
		}
	}
	if len(p.events) > 0 {
		l.node.hub.eventsStored(l.ID)
	}
}
