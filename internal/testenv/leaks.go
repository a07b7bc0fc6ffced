package testenv

import (
	"testing"

	"go.uber.org/goleak"
)

// RunAndCheckLeaks is for TestMain. It runs the tests and exits, and fails if they left a goroutine behind.
func RunAndCheckLeaks(m *testing.M) {
	// This clock stops by itself, a second after the last match.
	goleak.VerifyTestMain(stoppingS3{m}, goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock"))
}

// stoppingS3 stops the S3 server after the tests, so that idle connections to it do not count as leaks.
type stoppingS3 struct{ *testing.M }

func (m stoppingS3) Run() int {
	defer s3.stop()
	return m.M.Run()
}
