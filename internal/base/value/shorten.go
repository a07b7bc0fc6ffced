package value

// Shorten cuts text after some characters, and marks the cut.
func Shorten(text string, characters int) string {
	for at := range text {
		if characters--; characters < 0 {
			return text[:at] + "…"
		}
	}
	return text
}
