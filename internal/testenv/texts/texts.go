// Package texts makes file systems for tests.
package texts

import "testing/fstest"

// FS holds each text under its path.
func FS(byPath map[string]string) fstest.MapFS {
	tree := fstest.MapFS{}
	for path, text := range byPath {
		tree[path] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}
