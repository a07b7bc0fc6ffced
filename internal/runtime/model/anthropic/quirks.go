package anthropic

import (
	"fmt"
	"sync"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// quirks is a set of changes to a request.
type quirks uint16

const (
	// These are true of a model at an endpoint, and are remembered.
	noTemperature quirks = 1 << iota
	needsBudget
	alwaysThinks
	noCacheTTL
	noCacheMarkers
	noToolChanges

	// These are about one conversation, and hold for one call.
	freshThinking
	noThinking
	noPDFs
	noPictures

	lasting = freshThinking - 1
)

func (q quirks) has(quirk quirks) bool { return q&quirk != 0 }

// An adaptation is a refusal that a differently shaped request avoids.
type adaptation struct {
	quirk quirks
	// mentions are the lower-case phrases of which the refusal holds one.
	mentions []string
	change   string
}

var adaptations = []adaptation{
	{freshThinking, []string{"`signature`", "invalid signature in thinking", "`redacted_thinking` block", "different conversation"}, "it was sent again without the model's earlier thinking"},
	{noThinking, []string{"expected `thinking`", "must start with a thinking block"}, "it was sent again with thinking off"},
	{noTemperature, []string{"temperature"}, "from now on temperature is left out"},
	{alwaysThinks, []string{"thinking.type.disabled"}, "from now on it thinks at the lowest effort, since it cannot do without"},
	{needsBudget, []string{"adaptive", "effort parameter", "output_config: extra"}, "from now on the effort is sent as a budget of tokens"},
	{noCacheTTL, []string{".ttl"}, "from now on the cache lasts five minutes"},
	{noCacheMarkers, []string{"cache_control", "prompt caching"}, "from now on cache markers are left out"},
	{noPDFs, []string{"pdf", "document"}, "it was sent again with only the text of its PDFs"},
	{noPictures, []string{"image"}, "it was sent again without its pictures"},
	// Changing tools is a beta, which each platform refuses in words of its own. So this is the last thing to try for any bad request.
	{noToolChanges, []string{"invalid_request", "invalid_argument", "validation", "beta", "tool_addition", "tool_removal", "defer_loading", "system"}, "from now on a change of tools starts a new cache"},
}

func (a adaptation) answers(failed *transport.Failure) bool {
	switch {
	case failed.TooLarge():
		return a.quirk.has(noPDFs | noPictures)
	case failed.Temporary:
		return false
	}
	return failed.Mentions(a.mentions...)
}

// adapt finds a change that the refusal asks for and that makes a difference to
// the body. It returns no quirk if there is none.
func (m *remote) adapt(request *model.Request, adapted quirks, refused *body, failed *transport.Failure) (quirks, *body) {
	for _, a := range adaptations {
		if adapted.has(a.quirk) || !a.answers(failed) {
			continue
		}
		if changed := m.encode(request, adapted|a.quirk); !changed.Equal(&refused.Body) {
			return a.quirk, changed
		}
	}
	return 0, nil
}

// memory has the quirks of each origin. It outlives clients, so that a host that makes many is refused only once.
var memory sync.Map

func (m *remote) learned() quirks {
	stored, _ := memory.Load(m.origin)
	known, _ := stored.(quirks)
	return known
}

// learn is called once a request has succeeded, so that a change that did not help is not kept.
func (m *remote) learn(adapted quirks, progress model.Progress) {
	known := m.learned()
	news := adapted &^ known
	if news.has(lasting) {
		memory.Store(m.origin, known|news&lasting)
	}
	for _, a := range adaptations {
		if news.has(a.quirk) {
			progress.Warn(fmt.Sprintf("model %s at %s refused a request; %s", m.id, m.client.base.Host, a.change))
		}
	}
}
