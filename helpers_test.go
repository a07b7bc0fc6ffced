package archmax_test

import (
	"context"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// files takes paths, each followed by its text.
func files(pathsAndTexts ...string) fstest.MapFS {
	tree := fstest.MapFS{}
	for i := 0; i < len(pathsAndTexts); i += 2 {
		tree[pathsAndTexts[i]] = &fstest.MapFile{Data: []byte(pathsAndTexts[i+1])}
	}
	return tree
}

// newAgent keeps out the settings of whoever runs the tests.
func newAgent(t testing.TB, c archmax.Config) *archmax.Agent {
	t.Helper()
	c.Env = append([]string{}, c.Env...)
	agent, err := archmax.New(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = agent.Close() })
	return agent
}

type modelFunc func(*archmax.ModelRequest) (*archmax.ModelResponse, error)

func (f modelFunc) Complete(_ context.Context, request *archmax.ModelRequest) (*archmax.ModelResponse, error) {
	return f(request)
}
