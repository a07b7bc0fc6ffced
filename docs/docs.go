// Package docs holds the pages of the manual that the design agent reads.
package docs

import "embed"

// Reference has the pages about what an author writes.
//
//go:embed workflows.md rules.md expressions.md asking.md approvals.md governance.md conditions.md invariants.md totals.md batches.md cases.md scripts.md files.md documents.md tools.md rest.md oauth.md kits.md triggers.md diagnostics.md
var Reference embed.FS
