package sessions

import (
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
)

// Every firing needs these reads, so those of many sessions share a statement.

// current is [Row.Current] outside a transaction.
func (n *Node) current(r Row) (Row, error) {
	read := Row{ID: r.ID}
	err := n.rowReads.Do(&read)
	if err == nil && read.Name == "" {
		return Row{}, problem.NotFound("session", r.Name)
	}
	return read, err
}

func readRows(tx *db.Tx, wanted []*Row) error {
	ids, byID := db.NewValues("session_id"), map[string][]*Row{}
	for _, r := range wanted {
		if byID[r.ID] = append(byID[r.ID], r); len(byID[r.ID]) == 1 {
			ids.Add(r.ID)
		}
	}
	rows, err := db.AllOver[Row](tx, ids, selectRows+" WHERE id IN (SELECT * FROM {values})")
	for _, row := range rows {
		for _, r := range byID[row.ID] {
			*r = row
		}
	}
	return err
}

type firingKey struct {
	sessionID string
	number    int64
}

type firingRead struct {
	firingKey
	found Firing
}

// Firing is [Row.Firing] outside a transaction.
func (n *Node) Firing(r Row, number int64) (Firing, error) {
	read := firingRead{firingKey: firingKey{r.ID, number}}
	err := n.firingReads.Do(&read)
	if err == nil && read.found.Number == 0 {
		err = problem.NotFound("session", r.Name)
	}
	return read.found, err
}

func readFirings(tx *db.Tx, wanted []*firingRead) error {
	keys, byKey := db.NewValues("id", "firing"), map[firingKey]Firing{}
	for _, read := range wanted {
		keys.Add(read.sessionID, read.number)
	}
	rows, err := db.AllOver[struct {
		SessionID string
		Firing
	}](tx, keys, "SELECT session_id, "+firingColumns+" FROM firings WHERE (session_id, number) IN (SELECT * FROM {values})")
	for _, row := range rows {
		byKey[firingKey{row.SessionID, row.Number}] = row.Firing
	}
	for _, read := range wanted {
		read.found = byKey[read.firingKey]
	}
	return err
}

type recordRead struct {
	sessionID string
	number    int
	// data is nil if there is no such record.
	data []byte
}

// rootRecord returns one record of a root journal, or nil.
func (n *Node) rootRecord(r Row, number int) ([]byte, error) {
	read := recordRead{sessionID: r.ID, number: number}
	err := n.recordReads.Do(&read)
	return read.data, err
}

func readRecords(tx *db.Tx, wanted []*recordRead) error {
	keys := db.NewValues("place", "id", "record")
	for i, read := range wanted {
		keys.Add(i, read.sessionID, read.number)
	}
	rows, err := db.AllOver[struct {
		Place int
		Data  []byte
	}](tx, keys, "SELECT v.place AS place, (SELECT data FROM session_records WHERE session_id = v.id AND journal = '' AND number = v.record) AS data FROM {values}")
	for _, row := range rows {
		wanted[row.Place].data = row.Data
	}
	return err
}
