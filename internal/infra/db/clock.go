package db

// Clock is an SQL expression for the database's own time, in the unit of [Time]. Unlike
// [Tx.Now], it is the same for all nodes.
func (t *Tx) Clock() string {
	if t.postgres {
		return "CAST(EXTRACT(EPOCH FROM statement_timestamp()) * 1000000 AS BIGINT)"
	}
	return "CAST(unixepoch('subsec') * 1000000 AS BIGINT)"
}

// LiveNodes is a subquery for the ids of the nodes whose heartbeat has not run out.
func (t *Tx) LiveNodes() string {
	return "(SELECT id FROM nodes WHERE expires_at > " + t.Clock() + ")"
}
