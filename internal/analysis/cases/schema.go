package cases

import _ "embed" // for the schema

//go:embed case.schema.json
var schema string

// Schema gives the JSON Schema of a case, for editors. It describes the shape;
// only Check decides whether a file is valid.
func Schema() []byte { return []byte(schema) }
