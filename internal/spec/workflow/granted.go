package workflow

// GrantedTools names each tool that some grant of the workflow names, once, in
// written order.
func (w *Workflow) GrantedTools() []string {
	var names []string
	seen := map[string]bool{}
	add := func(access Access) {
		for _, entry := range access.AllowTools {
			if !seen[entry.Tool] {
				names, seen[entry.Tool] = append(names, entry.Tool), true
			}
		}
	}
	add(w.Access)
	for _, state := range w.States {
		add(state.Access)
	}
	return names
}
