// Package diag describes what is wrong with an authored file, and where.
package diag

import "fmt"

// Severity says whether a finding makes a workflow invalid.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Diagnostic is one finding. Code is stable between releases; Message is not.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// File is relative to the workspace root.
	File string `json:"file,omitempty"`
	// Field joins keys and zero-based indexes with dots.
	Field string `json:"field,omitempty"`
	Code  string `json:"code,omitempty"`
	// Line and Column count from 1, the column in characters. Zero is unknown.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
}

// Place is "file:line:column", as far as those are known.
func (d Diagnostic) Place() string {
	switch {
	case d.Line == 0:
		return d.File
	case d.Column == 0:
		return fmt.Sprintf("%s:%d", d.File, d.Line)
	}
	return fmt.Sprintf("%s:%d:%d", d.File, d.Line, d.Column)
}
