package workflow

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// hash identifies what a document that loads means, whatever its layout, key
// order and metadata.
func hash(root *yamldoc.Node) string {
	document := root.Value().(map[string]any)
	delete(document, "metadata")
	states := document["states"].(map[string]any)
	for slug, written := range states {
		state, _ := written.(map[string]any)
		if state == nil {
			states[slug] = map[string]any{}
		}
		delete(state, "metadata")
		dropRubricMetadata(state["before"])
		dropRubricMetadata(state["after"])
	}
	sum := sha256.Sum256(value.JSON(document))
	return hex.EncodeToString(sum[:16])
}

func dropRubricMetadata(hooks any) {
	switch hooks := hooks.(type) {
	case []any:
		for _, hook := range hooks {
			dropRubricMetadata(hook)
		}
	case map[string]any:
		rubric, _ := hooks[RubricHook].(map[string]any)
		delete(rubric, "metadata")
	}
}
