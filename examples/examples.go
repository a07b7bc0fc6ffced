// Package examples holds the workspaces that archmax init copies.
package examples

import "embed"

// FS has one directory for each workspace. The patterns name what is authored,
// so that the sessions of someone who ran an example are never built in.
//
//go:embed */.env */replies.yaml */workflows invoices/inbox invoices/skills
var FS embed.FS
