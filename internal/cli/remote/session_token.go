package remote

func tokenVerb() verb {
	return verb{use: "token <agent> <environment> <tenantId>", about: "Print a token that reaches only one end user's sessions", route: "POST /tenant-sessions", success: "{token}",
		options: []option{
			{"workflow", "workflow", textOption, "Only the workflow with this `slug`"},
			{"ttl", "ttlSeconds", numberOption, "How many `seconds` it lasts (default: 3600)"},
			{"view", "view", textOption, "The `view`: conversation (default), or full to show tool calls, variables, cost and decisions too"},
		}}
}
