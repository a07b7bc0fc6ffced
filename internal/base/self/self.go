// Package self finds the running program, to start it again as a worker.
package self

import (
	"os"
	"runtime"
)

// Path returns a path that starts this program again. Use it for nothing else.
func Path() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // still this program after an upgrade has replaced the file
	}
	return os.Executable()
}
