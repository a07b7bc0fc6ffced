package kits

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/service/kits/variables"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/spec/connection"
)

// Tools are a kit's MCP servers, and the groups that select their tools.
type Tools struct {
	Servers map[string]ToolServer `json:"servers,omitempty" doc:"By name. The tool find of the server crm is crm__find."`
	Groups  map[string][]string   `json:"groups,omitempty" doc:"Tools' full names, by group. If you list some of a server's tools in a group, sessions see only those tools."`
}

// A ToolServer is an MCP server that is called over Streamable HTTP.
type ToolServer struct {
	URL            string            `json:"url"`
	Headers        map[string]string `json:"headers,omitempty" doc:"In a value, ${NAME} is a variable. A secret belongs in one."`
	OAuth          *connection.OAuth `json:"oauth,omitempty" doc:"How it gets access tokens. An empty object asks the server for its provider."`
	ClientSecret   string            `json:"clientSecret,omitempty" doc:"With oauth: the kit's variable that has the client's secret, written as ${NAME}."`
	IdentitySecret string            `json:"identitySecret,omitempty" doc:"The same for the client's secret at oauth.identityProvider."`
	ReadOnly       []string          `json:"readOnly,omitempty" doc:"The tools that change nothing, although the server does not say readOnlyHint."`
	Acts           []string          `json:"acts,omitempty" doc:"The tools that change something, although the server says readOnlyHint."`
	Idempotent     []string          `json:"idempotent,omitempty" doc:"The tools that take effect once, however often a call is sent with the same idempotency key."`
}

const (
	maxServers  = 50
	maxHeaders  = 20
	maxGroups   = 100
	maxListed   = 1000
	maxToolName = 200
)

var (
	// reference matches ${NAME} in the value of a header.
	reference = regexp.MustCompile(`\$\{(` + variables.NamePattern + `)\}`)
	// secretWords mark the headers whose values must come from a variable, so that they are stored encrypted.
	secretWords = []string{"authorization", "cookie", "key", "password", "secret", "token"}
)

func invalid(format string, args ...any) error {
	return problem.Invalid("tools.invalid", format, args...)
}

// Check validates the servers and the groups, without contacting any server.
func (t Tools) Check() error {
	if len(t.Servers) > maxServers || len(t.Groups) > maxGroups {
		return problem.TooLarge("A kit has at most %d MCP servers and %d tool groups.", maxServers, maxGroups)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Servers)) {
		if err := names.CheckSlug("server", name); err != nil {
			return err
		}
		if err := t.Servers[name].check(name); err != nil {
			return err
		}
	}
	for _, group := range slices.Sorted(maps.Keys(t.Groups)) {
		if err := names.CheckSlug("tool group", group); err != nil {
			return err
		}
		for _, tool := range t.Groups[group] {
			if server, name, _ := strings.Cut(tool, "__"); name == "" || t.Servers[server].URL == "" {
				return invalid("The group %s names %.200q, which is no tool of the kit's servers. Write <server>__<tool>.", group, tool)
			}
		}
	}
	return nil
}

func (s ToolServer) check(name string) error {
	switch _, err := egress.Origin(s.URL); {
	case name == "archmax":
		return invalid("Tools whose names start with archmax_ are built in. Give the server another name.")
	case err != nil || s.URL != strings.TrimSpace(s.URL) || strings.Contains(s.URL, "${"):
		return invalid("The url of the server %s must start with https:// or http://, and have no password or variable. Those go in headers.", name)
	case len(s.Headers) > maxHeaders:
		return problem.TooLarge("A server has at most %d headers.", maxHeaders)
	}
	if err := s.checkLists(name); err != nil {
		return err
	}
	for header, text := range s.Headers {
		secret := slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(strings.ToLower(header), word) })
		switch {
		case !httpguts.ValidHeaderFieldName(header) || !httpguts.ValidHeaderFieldValue(text):
			return invalid("A header of the server %s is not a name such as X-Api-Key with a value on one line.", name)
		case secret && !reference.MatchString(text):
			return invalid("The header %s of the server %s would be stored unencrypted. Put its secret in a variable, and write it as ${NAME}.", header, name)
		}
	}
	return s.checkOAuth(name)
}

func (s ToolServer) checkLists(name string) error {
	for i, list := range [][]string{s.ReadOnly, s.Acts, s.Idempotent} {
		switch key := [...]string{"readOnly", "acts", "idempotent"}[i]; {
		case len(list) > maxListed:
			return problem.TooLarge("A server lists at most %d tools under %s.", maxListed, key)
		case slices.ContainsFunc(list, func(tool string) bool { return tool == "" || len(tool) > maxToolName }):
			return invalid("Each item under %s of the server %s must be a tool's name, of 1 to %d bytes.", key, name, maxToolName)
		}
	}
	listed := s.lists(name)
	for _, tool := range listed.Acts {
		if slices.Contains(listed.ReadOnly, tool) {
			return invalid("The server %s lists %q under both readOnly and acts. Remove it from one of them.", name, tool)
		}
	}
	return nil
}

func (s ToolServer) checkOAuth(name string) error {
	switch {
	case s.ClientSecret != "" && (s.OAuth == nil || variableIn(s.ClientSecret) == ""):
		return invalid("The clientSecret of the server %s needs oauth beside it, and must be a variable, written as ${NAME}.", name)
	case s.IdentitySecret != "" && (!s.OAuth.CrossApp() || variableIn(s.IdentitySecret) == ""):
		return invalid("The identitySecret of the server %s needs identityProvider under oauth, and must be a variable, written as ${NAME}.", name)
	case s.OAuth == nil:
		return nil
	}
	addresses := []string{s.OAuth.TokenURL, s.OAuth.AuthorizeURL}
	if s.OAuth.CrossApp() {
		addresses = append(addresses, s.OAuth.IdentityProvider.Issuer)
	}
	for _, address := range addresses {
		if _, err := egress.Origin(address); address != "" && (err != nil || address != strings.TrimSpace(address)) {
			return invalid("The tokenUrl, authorizeUrl and issuer of the server %s must start with https:// or http://, and have no password.", name)
		}
	}
	if err := s.OAuth.Check(s.ClientSecret != ""); err != nil {
		return invalid("The oauth of the server %s %v.", name, err)
	}
	return nil
}

// variableIn names the variable of a secret that is written as ${NAME}. It is empty for any other text.
func variableIn(secret string) string {
	if match := reference.FindStringSubmatch(secret); match != nil && match[0] == secret {
		return match[1]
	}
	return ""
}

// SameOAuth reports whether two servers get their tokens in the same way.
func (s ToolServer) SameOAuth(other ToolServer) bool {
	return s.OAuth.Same(other.OAuth) && s.ClientSecret == other.ClientSecret && s.IdentitySecret == other.IdentitySecret
}

// TokenPlace is a clause that says where the server's tokens come from. It is empty if its settings do not say so.
func (s ToolServer) TokenPlace() (clause string) {
	if s.OAuth != nil && s.OAuth.TokenURL != "" {
		origin, _ := egress.Origin(s.OAuth.TokenURL) // check has seen it
		clause = ", with the token endpoint at " + origin
	}
	if s.OAuth.CrossApp() {
		origin, _ := egress.Origin(s.OAuth.IdentityProvider.Issuer)
		clause += ", with the identity provider at " + origin
	}
	return clause
}

// Chosen returns the tools of a server that the groups list. Nil means that sessions get all of its tools.
func (t Tools) Chosen(server string) (tools []string) {
	for _, group := range t.Groups {
		for _, tool := range group {
			if name, ok := strings.CutPrefix(tool, server+"__"); ok {
				tools = append(tools, name)
			}
		}
	}
	return tools
}

// ToolLists are a server's lists of tools, sorted and without the server's prefix.
type ToolLists struct{ ReadOnly, Acts, Idempotent []string }

// Lists returns what the kit says about the effects of a server's tools.
func (t Tools) Lists(server string) ToolLists { return t.Servers[server].lists(server) }

func (s ToolServer) lists(name string) ToolLists {
	ownNames := func(list []string) (tools []string) {
		for _, tool := range list {
			tools = append(tools, strings.TrimPrefix(tool, name+connection.ToolSeparator))
		}
		return lists.SortedSet(tools)
	}
	return ToolLists{ownNames(s.ReadOnly), ownNames(s.Acts), ownNames(s.Idempotent)}
}

// fill replaces each ${NAME} in the server's headers. It returns the headers to send, and the variables that went into
// them.
func (s ToolServer) fill(from variables.Set) (filled http.Header, used variables.Set, err error) {
	filled, used = http.Header{}, variables.Set{}
	for header, text := range s.Headers {
		filled.Set(header, reference.ReplaceAllStringFunc(text, func(match string) string {
			name := match[2 : len(match)-1]
			found, known := from[name]
			used[name] = strings.TrimSpace(found)
			if !known {
				err = fmt.Errorf("its header %s needs the variable %s; set it on the kit or on the link", header, name)
			} else if !httpguts.ValidHeaderFieldValue(used[name]) {
				err = fmt.Errorf("its header %s needs the variable %s to be one line", header, name)
			}
			return used[name]
		}))
	}
	return filled, used, err
}
