package document

import (
	"encoding/gob"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

const (
	workerFlag    = "--archmax-document-reader"
	greeting      = "archmax document reader\n"
	cacheVariable = "ARCHMAX_READER_CACHE"

	// Past heavyMemory a worker gives back at once what its last document took.
	heavyMemory   = 256 << 20
	exitTooHungry = 3
)

// A request asks for a file's text or, if Picture is set, for that picture.
type request struct {
	Format    Format
	Content   []byte
	Picture   *Picture
	MaxMemory uint64
}

// A phase is what a worker is doing. It tells its host of each, so that the host can apply the right time limit.
type phase int

const (
	done phase = iota
	reading
	compiling
)

type reply struct {
	Phase    phase
	Document Document
	Picture  []byte
	Failure  string
}

// tellHost does nothing outside a worker.
var tellHost = func(reply) {}

// A worker never reaches main, so a program that imports this package has nothing to set up.
func init() {
	if len(os.Args) == 2 && os.Args[1] == workerFlag {
		serve()
	}
}

func serve() {
	// Ctrl-C and a service manager signal the whole group, but the host decides what stops.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
	// PDFium's machine code cannot be preempted, so the goroutines below need a processor of their own.
	runtime.GOMAXPROCS(max(2, runtime.GOMAXPROCS(0)))
	debug.SetMaxStack(128 << 20)
	out := os.Stdout
	os.Stdout = os.Stderr // A library's remarks must not get among the replies.
	_, err := out.WriteString(greeting)
	exitOn(err)
	replies := gob.NewEncoder(out)
	tellHost = func(r reply) { exitOn(replies.Encode(r)) }

	requests := make(chan request)
	go receive(requests)
	for r := range requests {
		tellHost(reply{Phase: reading})
		finished := make(chan struct{})
		go watchMemory(r.MaxMemory, finished)
		answer := r.answer()
		close(finished)
		tellHost(answer)
		if memoryInUse() > heavyMemory {
			debug.FreeOSMemory()
		}
	}
}

// receive is always reading, so the worker ends with its host, whatever it is doing.
func receive(requests chan<- request) {
	for in := gob.NewDecoder(os.Stdin); ; {
		var r request
		exitOn(in.Decode(&r))
		requests <- r
	}
}

func (r request) answer() (answer reply) {
	var err error
	if r.Picture != nil {
		answer.Picture, err = render(r.Content, *r.Picture)
	} else {
		answer.Document, err = convert(r.Format, r.Content)
	}
	if err != nil {
		return reply{Failure: err.Error()}
	}
	return answer
}

func watchMemory(limit uint64, finished <-chan struct{}) {
	debug.SetMemoryLimit(int64(limit / 4 * 3)) // Garbage should not count.
	for tick := time.Tick(10 * time.Millisecond); memoryInUse() < limit; {
		select {
		case <-finished:
			return
		case <-tick:
		}
	}
	os.Exit(exitTooHungry)
}

// memoryInUse includes PDFium's memory, which is a slice in Go's heap.
func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}

func exitOn(err error) {
	if err != nil {
		os.Exit(1)
	}
}
