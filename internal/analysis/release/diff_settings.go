package release

import (
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// A setting is a file under .archmax. It is compared key by key, so that a key
// which this code does not know counts as a widening.
type setting struct {
	text string
	// keys is nil unless the file is a mapping.
	keys map[string]any
}

func readSetting(files fs.FS, name string) (s setting, err error) {
	s.text, err = textfile.ReadOptional(files, name)
	node, _ := yamldoc.Parse(s.text)
	s.keys, _ = node.Value().(map[string]any)
	// The keys under oauth are compared one by one, too.
	for _, outer := range []string{"oauth", "oauth.identityProvider"} {
		if nested, isMapping := s.keys[outer].(map[string]any); isMapping {
			s.keys[outer] = true
			for key, given := range nested {
				s.keys[outer+"."+key] = given
			}
		}
	}
	return s, err
}

// readSettings returns a folder's YAML files by name.
func readSettings(files fs.FS, folder string) (map[string]setting, error) {
	entries, err := fs.ReadDir(files, folder)
	settings := map[string]setting{}
	for _, entry := range entries {
		if name := entry.Name(); err == nil && !entry.IsDir() && strings.HasPrefix(strings.ToLower(path.Ext(name)), ".y") {
			settings[name], err = readSetting(files, folder+"/"+name)
		}
	}
	return settings, unlessMissing(err)
}

var (
	// tuning lists the keys that cannot change where a connection leads.
	tuning = []string{"version", "rates", "maxOutputTokens", "maxConcurrentSessions", "temperature", "api", "contextWindow", "reasoningEffort", "models"}
	// plainKeys have values that are safe to print. Any other may be a secret, put there by mistake.
	plainKeys = []string{"kind", "spec", "collection", "connection", "prefix", "bucket", "region", "scheme", "audience", "subject", "oauth.clientId", "oauth.audience", "oauth.grant", "oauth.identityProvider.clientId"}
	urlKeys   = []string{"url", "baseUrl", "endpoint", "issuer", "oauth.tokenUrl", "oauth.authorizeUrl", "oauth.identityProvider.issuer"}
)

func (c *comparison) settings(kind, folder string) {
	before, errBefore := readSettings(c.before.files, folder)
	after, errAfter := readSettings(c.after.files, folder)
	c.fail(errBefore, errAfter)
	for _, file := range union(before, after) {
		was, existed := before[file]
		is, exists := after[file]
		switch name := "The " + kind + " " + strings.TrimSuffix(file, ".yml"); {
		case !existed:
			c.add(Widened, kind, "%s is new%s.", name, destination(is))
		case !exists && kind == "mount":
			c.add(Narrowed, kind, "%s is removed.", name)
		case !exists:
			c.add(Widened, kind, "%s is removed, and another may take its place.", name)
		case was.keys != nil && is.keys != nil:
			c.setting(kind, name, was.keys, is.keys)
		case was.text != is.text:
			c.add(Widened, kind, "%s is edited, and one version of it does not parse.", name)
		}
	}
}

func (c *comparison) setting(kind, name string, was, is map[string]any) {
	for _, key := range union(was, is) {
		before, after := shown(key, was[key]), shown(key, is[key])
		switch {
		case value.Equal(was[key], is[key]):
		case key == "readOnly" && kind == "connection":
			if added := missing(textsOf(is[key]), textsOf(was[key])); added != nil {
				c.add(Widened, kind, "%s lists %s as only reading, which needs no approval.", name, listed(added))
			} else {
				c.add(Narrowed, kind, "%s lists no more tools as only reading than before.", name)
			}
		case key == "acts":
			if removed := missing(textsOf(was[key]), textsOf(is[key])); removed != nil {
				c.add(Widened, kind, "%s no longer lists %s as acting, so a call may need no approval.", name, listed(removed))
			} else {
				c.add(Narrowed, kind, "%s lists no fewer tools as acting than before.", name)
			}
		case key == "idempotent":
			if added := missing(textsOf(is[key]), textsOf(was[key])); added != nil {
				c.add(Widened, kind, "%s lists %s as idempotent, so a call that gets no answer is sent again.", name, listed(added))
			} else {
				c.add(Narrowed, kind, "%s lists no more tools as idempotent than before.", name)
			}
		case key == "oauth" && was[key] == nil:
			c.add(Widened, kind, "%s now gets its tokens by OAuth.", name)
		case key == "oauth.scopes":
			c.scopes(kind, name, scopesOf(was[key]), scopesOf(is[key]))
		case was[key] == nil && after != "" && strings.HasPrefix(key, "oauth."):
			c.add(Widened, kind, "%s gets the %s %s.", name, key, after)
		case key == "readOnly" && is[key] == true:
			c.add(Narrowed, kind, "%s is now read-only.", name)
		case key == "readOnly" && was[key] == true:
			c.add(Widened, kind, "%s is no longer read-only.", name)
		case key == "readOnly" || slices.Contains(tuning, key):
			c.add(Changed, kind, "%s has another '%s'.", name, key)
		case before != "" && after != "" && before != after:
			c.add(Widened, kind, "%s points elsewhere: its %s goes from %s to %s.", name, key, before, after)
		default:
			c.add(Widened, kind, "%s has another '%s'.", name, key)
		}
	}
}

// scopes counts an empty list as more than any other, since the provider or the server then chooses.
func (c *comparison) scopes(kind, name string, was, is []string) {
	switch added := missing(is, was); {
	case added != nil:
		c.add(Widened, kind, "%s asks for more OAuth scopes: %s.", name, listed(added))
	case len(is) == 0:
		c.add(Widened, kind, "%s no longer chooses its OAuth scopes.", name)
	default:
		c.add(Narrowed, kind, "%s asks for no more OAuth scopes than before.", name)
	}
}

func scopesOf(given any) []string {
	if text, isText := given.(string); isText {
		return strings.Fields(text)
	}
	return textsOf(given)
}

// textsOf returns the items of a list as text.
func textsOf(list any) (all []string) {
	items, _ := list.([]any)
	for _, item := range items {
		all = append(all, fmt.Sprint(item))
	}
	return all
}

// shown is empty for a value that must not be printed. Of a URL it gives the
// origin, since some services put a key in the path.
func shown(key string, v any) string {
	text, _ := v.(string)
	if address, err := url.Parse(text); err == nil && address.Host != "" && slices.Contains(urlKeys, key) {
		return address.Scheme + "://" + address.Host
	} else if text != "" && slices.Contains(plainKeys, key) {
		return yamldoc.Quote(text)
	}
	return ""
}

func destination(s setting) string {
	for _, key := range append(slices.Clip(urlKeys), "connection") {
		if place := shown(key, s.keys[key]); place != "" {
			if provider := shown("oauth.tokenUrl", s.keys["oauth.tokenUrl"]); provider != "" {
				place += ", with tokens from " + provider
			}
			return ", and points at " + place
		}
	}
	return ""
}

// models compares the choices of two settings files.
func (c *comparison) models(was, is setting) {
	before, _ := was.keys["model"].(map[string]any)
	after, _ := is.keys["model"].(map[string]any)
	if !value.Equal(before["agent"], after["agent"]) {
		c.add(Widened, "model", "The model goes from %s to %s.", modelOf(before["agent"]), modelOf(after["agent"]))
	}
	if value.Equal(before["fallbacks"], after["fallbacks"]) {
		return
	}
	had, has := modelsOf(before["fallbacks"]), modelsOf(after["fallbacks"])
	switch added, removed := missing(has, had), missing(had, has); {
	case added != nil:
		c.add(Widened, "model", "While a model is down, %s may now answer in its place.", strings.Join(added, " or "))
	case removed != nil:
		c.add(Narrowed, "model", "While a model is down, %s no longer answers in its place.", strings.Join(removed, " or "))
	default:
		c.add(Changed, "model", "The fallback models are tried in another order.")
	}
}

func modelsOf(list any) (models []string) {
	items, _ := list.([]any)
	for _, item := range items {
		models = append(models, modelOf(item))
	}
	return models
}

func modelOf(choice any) string {
	keys, _ := choice.(map[string]any)
	id, _ := value.Text(keys["model"])
	connection, _ := value.Text(keys["connection"])
	if id == "" {
		return "none"
	}
	return yamldoc.Quote(id) + " on " + yamldoc.Quote(connection)
}
