package runner

// NodeIsStopping reports whether the run should hand its session over at the next good moment.
func (r *Run) NodeIsStopping() bool { return r.service.runs.stopping() }
