package script

import "fmt"

// console keeps the first characters of what a script logs, line breaks
// included, and counts the rest.
type console struct {
	limit, seen int
	lines       []string
	print       func(string)
}

// write adds a line. It gets only the line's start, along with the line's full length.
func (c *console) write(line string, chars int) {
	if len(c.lines) > 0 {
		c.seen++
	}
	if room := c.limit - c.seen; room > 0 || room == 0 && chars == 0 {
		c.add(clip(line, room))
	}
	c.seen += chars
}

func (c *console) close() []string {
	if c.seen > c.limit {
		c.add(fmt.Sprintf("[truncated %d chars]", c.seen-c.limit))
	}
	return c.lines
}

func (c *console) add(line string) {
	c.lines = append(c.lines, line)
	if c.print != nil {
		c.print(line)
	}
}

// clip returns the first characters of a text.
func clip(text string, chars int) string {
	for i := range text {
		if chars--; chars < 0 {
			return text[:i]
		}
	}
	return text
}
