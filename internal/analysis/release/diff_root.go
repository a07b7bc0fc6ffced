package release

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// root compares what a workflow says for all of its states.
func (c *comparison) root() {
	was, is := c.old, c.new
	if was.Disabled && !is.Disabled {
		c.add(Widened, "workflow", "The workflow is no longer disabled.")
	} else if is.Disabled && !was.Disabled {
		c.add(Narrowed, "workflow", "The workflow is disabled.")
	}
	if was.LastingSlug() != is.LastingSlug() {
		c.add(Widened, "workflow", "Its keys and totals are now those of '%s', so the keys that '%s' has used are free again.", is.LastingSlug(), was.LastingSlug())
	}
	c.invariants(was.Invariants)
	c.facts()
	c.refusalTexts()
	c.access(was.Access, is.Access)
	c.limit("budget.maxModelCalls", int64(was.MaxModelCalls), int64(is.MaxModelCalls), 0)
	c.limit("budget.maxConcurrentSessions", int64(was.MaxConcurrentSessions), int64(is.MaxConcurrentSessions), 0)
	c.limit("settings.timeoutMs", was.Settings.ScriptTimeout.Milliseconds(), is.Settings.ScriptTimeout.Milliseconds(), -1)
	c.limit("settings.memoryLimitBytes", was.Settings.ScriptMemory, is.Settings.ScriptMemory, -1)
	c.limit("settings.maxPtcCalls", int64(was.Settings.ScriptToolCalls), int64(is.Settings.ScriptToolCalls), -1)
	c.model(Changed, was.Settings.Model, is.Settings.Model)
	if was.Instructions != is.Instructions || was.Prose != is.Prose {
		c.add(Changed, "prompt", "The instructions for every state are edited.")
	}
	c.triggers()
}

// limit compares two limits. The value none means that there is no limit.
func (c *comparison) limit(name string, was, is, none int64) {
	text := func(bound int64) string {
		if bound == none {
			return "no limit"
		}
		return strconv.FormatInt(bound, 10)
	}
	if was != is {
		c.add(widenedIf(is == none || was != none && is > was), "limit", "%s goes from %s to %s.", name, text(was), text(is))
	}
}

func widenedIf(wider bool) string {
	if wider {
		return Widened
	}
	return Narrowed
}

// model counts another first part of a name as a widening. It may be the slug of a connection, perhaps an
// inherited one, and the conversation then goes to another provider.
func (c *comparison) model(direction, was, is string) {
	if was[:strings.Index(was, "/")+1] != is[:strings.Index(is, "/")+1] {
		direction = Widened
	}
	if was != is {
		c.add(direction, "model", "The model goes from %s to %s.", cmp.Or(was, "the default"), cmp.Or(is, "the default"))
	}
}

func (c *comparison) triggers() {
	byID := func(m *loadedWorkflow) map[string]*workflow.Trigger {
		triggers := map[string]*workflow.Trigger{}
		for _, trigger := range m.Triggers {
			triggers[trigger.ID] = trigger
		}
		return triggers
	}
	before, after := byID(c.old), byID(c.new)
	for _, id := range union(before, after) {
		was, is := before[id], after[id]
		switch c.state = cmp.Or(is, was).State; {
		case is == nil:
			c.add(Narrowed, "trigger", "The trigger '%s' is removed.", id)
		case was == nil:
			c.add(Widened, "trigger", "The new trigger '%s' starts here.", id)
		default:
			c.trigger(was, is)
		}
	}
	c.state = ""
}

func (c *comparison) trigger(was, is *workflow.Trigger) {
	edited := func(direction, key string) {
		c.add(direction, "trigger", "The trigger '%s' has another '%s'.", is.ID, key)
	}
	if was.State != is.State {
		c.add(Widened, "trigger", "The trigger '%s' starts here, and no longer in '%s'.", is.ID, was.State)
	}
	if was.Connection != is.Connection {
		c.add(Widened, "trigger", "The trigger '%s' is guarded by %s, and was by %s.", is.ID, cmp.Or(is.Connection, "no connection"), cmp.Or(was.Connection, "none"))
	}
	if !slices.Equal(was.Session, is.Session) {
		edited(Widened, "session")
	}
	compareWebhooks(was.Webhook, is.Webhook, edited)
	for _, key := range union(was.Host, is.Host) {
		if value.Equal(was.Host[key], is.Host[key]) {
			continue
		}
		if key == "examples" {
			edited(Changed, key)
		} else {
			edited(Widened, key)
			c.changes[len(c.changes)-1].retimes = key == "cron" || key == "timezone"
		}
	}
	if !slices.Equal(was.Message, is.Message) || was.NoMessage != is.NoMessage {
		edited(Changed, "message")
	}
	if loosened := unmatched(was.Requires, is.Requires); loosened != nil {
		c.add(Widened, "trigger", "The trigger '%s' drops or edits its check of %s.", is.ID, listed(loosened))
	} else if added := unmatched(is.Requires, was.Requires); added != nil {
		c.add(Narrowed, "trigger", "The trigger '%s' also requires %s.", is.ID, listed(added))
	}
	// A return is checked on the way out, but the agent may also overwrite it.
	if returns := missing(slices.Concat(unmatched(was.Returns, is.Returns), unmatched(is.Returns, was.Returns)), nil); returns != nil {
		c.add(Widened, "trigger", "The trigger '%s' changes what it returns: %s.", is.ID, listed(returns))
	}
}

// compareWebhooks compares which requests start a session. Only a when that keeps all of its conditions is known to admit no more.
func compareWebhooks(was, is workflow.Webhook, edited func(direction, key string)) {
	keptIn := func(conditions, others workflow.Conditions) bool {
		return !slices.ContainsFunc(conditions, func(one workflow.Condition) bool {
			return !slices.ContainsFunc(others, func(other workflow.Condition) bool { return other.That.String() == one.That.String() })
		})
	}
	switch {
	case !keptIn(was.When, is.When):
		edited(Widened, "when")
	case !keptIn(is.When, was.When):
		edited(Narrowed, "when")
	case !slices.EqualFunc(was.When, is.When, func(a, b workflow.Condition) bool { return a.Else == b.Else }):
		edited(Changed, "when")
	}
	if was.DedupeHeader != is.DedupeHeader || !slices.Equal(was.DedupePath, is.DedupePath) {
		edited(Widened, "dedupe")
	}
	if was.Status != is.Status {
		edited(Changed, "status")
	}
}

// unmatched names the entries that others lacks, or checks in another way.
func unmatched(signature, others workflow.Signature) (names []string) {
	byName := map[string]workflow.Param{}
	for _, param := range others {
		byName[param.Name] = param
	}
	for _, param := range signature {
		if other, found := byName[param.Name]; !found || other.Type != param.Type || !reflect.DeepEqual(other.Rules, param.Rules) {
			names = append(names, param.Name)
		}
	}
	return names
}
