package workflow

import _ "embed" // for the schema

//go:embed workflow.schema.json
var schema string

// Schema returns the JSON Schema of workflow.yaml, for editors. It describes the
// shape of every contract; only Parse decides whether a file loads.
func Schema() []byte { return []byte(schema) }

//go:embed invariants.schema.json
var invariantsSchema string

// InvariantsSchema returns the JSON Schema of invariants.yaml.
func InvariantsSchema() []byte { return []byte(invariantsSchema) }
