package authored

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/archmax/archmax/internal/base/textfile"
)

// WithComments gives a YAML text the comments of the one that it replaces. Those of a key or an item that is gone go with it.
func WithComments(text, replaced []byte) []byte {
	var old, now yaml.Node
	written := textfile.Text(replaced)
	if !strings.Contains(written, "#") || yaml.Unmarshal([]byte(written), &old) != nil || yaml.Unmarshal(text, &now) != nil {
		return text
	}
	copyComments(&now, &old)
	return YAML(&now)
}

func copyComments(to, from *yaml.Node) {
	to.HeadComment, to.LineComment, to.FootComment = from.HeadComment, from.LineComment, from.FootComment
	if to.Kind != from.Kind {
		return
	}
	// A comment behind [a, b] would have no place in a list of one item a line.
	to.Style |= from.Style & yaml.FlowStyle
	step := 1
	if to.Kind == yaml.MappingNode {
		step = 2
	}
	for i := 0; i < len(to.Content); i += step {
		for entry := range slices.Chunk(from.Content, step) {
			if entry[0].Value == to.Content[i].Value {
				for j, node := range entry {
					copyComments(to.Content[i+j], node)
				}
				break
			}
		}
	}
}
