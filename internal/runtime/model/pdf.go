package model

// WithPDF tells a tool result how to load the PDF whose text it holds. Only a provider whose
// models read PDFs calls load, which returns nil if the file can no longer be shown.
func WithPDF(result *Message, load func() []byte) *Message {
	result.pdf = load
	return result
}

// PDFOf returns what [WithPDF] was given, or nil.
func PDFOf(result *Message) (load func() []byte) { return result.pdf }
