// Package web holds the built app. The build is committed, so that Go alone makes the binary.
package web

import (
	"embed"
	"io/fs"
)

//go:embed dist
var embedded embed.FS

// Build gives index.html, and the files that it loads. Those in assets are named by their hash.
func Build() fs.FS {
	build, _ := fs.Sub(embedded, "dist") // it fails only for a malformed name
	return build
}
