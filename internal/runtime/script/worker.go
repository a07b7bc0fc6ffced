package script

import (
	"bufio"
	"encoding/json"
	"math"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/archmax/archmax/internal/base/value"
)

// A worker never reaches main, so a program that imports this package, or a
// test of one, has nothing to set up.
func init() {
	if len(os.Args) == 2 && os.Args[1] == workerFlag {
		go serve() // off the thread that init is locked to
		readHost()
	}
}

// fromHost has room for a reset and the job after it, the most that the host
// sends without an answer.
var fromHost = make(chan frame, 2)

// readHost is always reading, so it sees the pipe close however the host ends
// and whatever the script is doing.
func readHost() {
	in := bufio.NewReader(os.Stdin)
	for {
		f, err := readFrame(in, math.MaxInt32)
		exitOn(err)
		fromHost <- f
	}
}

func serve() {
	// Ctrl-C and a service manager signal the whole group; what stops is the
	// host's decision. Notify, unlike Ignore, has that effect on Windows too.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
	// The engine's own stack limit is reached within a quarter of this.
	debug.SetMaxStack(256 << 20)
	_, err := os.Stdout.WriteString(greeting)
	exitOn(err)
	for {
		// The next sandbox is built while the host is busy with the last result.
		s := newSandbox()
		for s.handle(<-fromHost) {
		}
		s.vm.Close()
	}
}

// handle reports whether the sandbox is to be kept.
func (s *sandbox) handle(f frame) bool {
	if f.kind == resetFrame {
		return false
	}
	var j job
	exitOn(json.Unmarshal([]byte(f.head), &j))
	ending, text := s.do(j, f.body)
	ending.Heavy = s.vm.Peak() > heavyBytes
	toHost(frame{kind: doneFrame, head: string(value.JSON(ending)), body: text})
	return j.Mode == keep
}

// heavyBytes is the heap size above which starting a new worker is cheaper than cleaning this one.
const heavyBytes = 8 << 20

func toHost(f frame) { exitOn(f.writeTo(os.Stdout)) }

func exitOn(err error) {
	if err != nil {
		_, _ = os.Stderr.WriteString(err.Error() + "\n")
		os.Exit(1)
	}
}
