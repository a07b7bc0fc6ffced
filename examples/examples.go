// Package examples holds the workspaces that archmax init copies.
package examples

import "embed"

// FS has one directory for each workspace. The patterns name what is authored,
// so that the sessions of someone who ran an example are never built in. Nor
// are the recordings, which a new workspace's first edit would outdate.
//
//go:embed */.env */replies.yaml */workflows/*/*.yaml */workflows/*/tests/*.yaml
//go:embed */workflows/*/hooks */workflows/*/scripts */workflows/*/tests/fixtures invoices/inbox invoices/skills
var FS embed.FS
