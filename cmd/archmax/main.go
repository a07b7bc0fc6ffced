// Command archmax runs LLM agents as enforced state machines.
package main

import (
	"os"

	"github.com/archmax/archmax/internal/cli"
)

func main() { os.Exit(cli.Main()) }
