package validate

import (
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A scope is the root or one state, as the owner of grants and denials.
type scope struct {
	workflow.Access
	state *workflow.State // nil for the root
	doc   *workflow.Document
	// allowKey and forbidKey are what the two lists of a block are called here.
	allowKey, forbidKey string
}

func scopesOf(doc *workflow.Document) []*scope {
	scopes := []*scope{{Access: doc.Partial.Access, doc: doc, allowKey: "allow_always", forbidKey: "forbid_always"}}
	for _, state := range doc.Partial.States {
		scopes = append(scopes, &scope{Access: state.Access, state: state, doc: doc, allowKey: "allow", forbidKey: "forbid"})
	}
	return scopes
}

// String is the subject of a message.
func (s *scope) String() string {
	if s.state == nil {
		return "The workflow"
	}
	return "State " + yamldoc.Quote(s.state.Slug)
}

func (s *scope) grants(block string) list  { return s.list(block, s.allowKey) }
func (s *scope) denials(block string) list { return s.list(block, s.forbidKey) }

func (s *scope) list(keys ...string) list { return list{s.doc.Field(s.state, keys...), s.doc} }

// A list is where grants, denials or hooks are written.
type list struct {
	*yamldoc.Field
	doc *workflow.Document
}

// item returns the list's field, pointing at the item with this index in the workflow.
func (l list) item(index int) *yamldoc.Field { return l.doc.Item(l.Field, index) }

type set map[string]bool

// add reports whether the name is new.
func (s set) add(name string) bool {
	known := s[name]
	s[name] = true
	return !known
}

func setOf(names []string) set {
	s := make(set, len(names))
	for _, name := range names {
		s[name] = true
	}
	return s
}

var quote = yamldoc.Quote
