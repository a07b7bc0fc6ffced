package cli

func tokenVerb() verb {
	return verb{use: "token <agent> <environment> <tenantId>", about: "Print a token that reaches only one end user's sessions", route: "POST /tenant-sessions", says: "{token}",
		options: []option{
			{"workflow", "workflow", aText, "Only the workflow with this `slug`"},
			{"ttl", "ttlSeconds", aNumber, "How many `seconds` it lasts (default: 3600)"},
			{"view", "view", aText, "The `view`: conversation (default), or full to show tool calls, variables, cost and decisions too"},
		}}
}
