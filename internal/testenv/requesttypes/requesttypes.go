// Package requesttypes checks requests to models against the types in the providers' official npm packages.
package requesttypes

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A Type is the TypeScript type of a request's body.
type Type string

// The types of the three APIs.
const (
	Chat      Type = `import("openai/resources/chat/completions/completions").ChatCompletionCreateParams`
	Responses Type = `import("openai/resources/responses/responses").ResponseCreateParams`
	Messages  Type = `import("@anthropic-ai/sdk/resources/messages/messages").MessageCreateParams`
)

// A Body is a request's JSON and the type that it should have.
type Body struct {
	Type Type
	JSON string
}

// Check returns the compiler's complaints about each body, or "" for one that has its type. A field that the
// type does not know is a complaint too. It starts the compiler once, so a test passes all its bodies together.
func Check(t testing.TB, bodies ...Body) (complaints []string) {
	t.Helper()
	modules := filepath.Join(moduleRoot(t), "internal/httpapi/testdata/clients/node_modules")
	compiler := filepath.Join(modules, ".bin/tsc")
	if _, err := os.Stat(compiler); err != nil {
		t.Skip("the providers' types are missing; install them with: npm ci --prefix internal/httpapi/testdata/clients")
	}
	folder := t.TempDir()
	err := os.Symlink(modules, filepath.Join(folder, "node_modules"))
	arguments := []string{"--noEmit", "--strict", "--skipLibCheck", "--pretty", "false", "--module", "preserve", "--lib", "es2022"}
	for i, body := range bodies {
		file := fmt.Sprint(i, ".ts")
		arguments = append(arguments, file)
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, file), fmt.Appendf(nil, "export default (%s) satisfies %s;\n", body.JSON, body.Type), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), compiler, arguments...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	if err != nil && len(output) == 0 {
		t.Fatal(err)
	}
	complaints = make([]string, len(bodies))
	at := 0
	for line := range strings.Lines(string(output)) {
		// A complaint starts with its file's name, and goes on in indented lines.
		if _, err := fmt.Sscanf(line, "%d.ts(", &at); err != nil && !strings.HasPrefix(line, " ") {
			t.Fatalf("tsc failed: %s", output)
		}
		complaints[at] += line
	}
	return complaints
}

// Want fails the test for each body that does not have its type.
func Want(t testing.TB, bodies ...Body) {
	t.Helper()
	for i, complaint := range Check(t, bodies...) {
		if complaint != "" {
			t.Errorf("the request does not have the provider's type: %s%s", complaint, bodies[i].JSON)
		}
	}
}

func moduleRoot(t testing.TB) string {
	folder, err := os.Getwd()
	for ; err == nil && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	t.Fatal("the test does not run inside the module")
	return ""
}
