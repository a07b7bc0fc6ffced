package workflow

// A Signature lists what a trigger requires or returns.
type Signature []Param

// A Param is one entry of a signature. Type is empty for an untyped one.
type Param struct {
	Name        string
	Type        string
	Description string
}
