// Package self finds the running program, to start it again as a worker.
package self

import (
	"os"
	"runtime"
)

// Path is only for starting a process.
func Path() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // still this program after an upgrade has replaced the file
	}
	return os.Executable()
}
