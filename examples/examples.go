// Package examples holds the workspaces that archmax init copies.
package examples

import "embed"

// FS has one directory for each workspace. The patterns name what is authored,
// so that the sessions of someone who ran an example are never built in. Nor
// are the recordings, which a new workspace's first edit would outdate.
// retail and refunds are left out, since their stand-ins are Go programs that run only in this repository.
//
//go:embed starter/.env starter/replies.yaml starter/workflows/*/*.yaml starter/workflows/*/tests/*.yaml
//go:embed invoices/.env invoices/replies.yaml invoices/workflows/*/*.yaml invoices/workflows/*/tests/*.yaml
//go:embed alerts/.env alerts/replies.yaml alerts/workflows/*/*.yaml alerts/workflows/*/tests/*.yaml
//go:embed helpdesk/.env helpdesk/replies.yaml helpdesk/workflows/*/*.yaml helpdesk/workflows/*/tests/*.yaml
//go:embed payables/.env payables/replies.yaml payables/workflows/*/*.yaml payables/workflows/*/tests/*.yaml
//go:embed payables/storage/invoices payables/storage/orders payables/storage/payments/README.txt
//go:embed */workflows/*/hooks */workflows/*/scripts */workflows/*/tests/fixtures invoices/inbox invoices/skills
var FS embed.FS
