package spend

import "github.com/archmax/archmax/internal/service/content"

// A Service sets an environment's caps. The ledger's functions need only a transaction.
type Service struct {
	Content *content.Service
}
