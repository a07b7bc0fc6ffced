package connection

import (
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const lettersAndDigits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// Parse reads a connection file, and gives no Connection if it finds anything
// wrong. A finding never repeats a value that may be a secret put there by mistake.
func Parse(slug, text string) (*Connection, []diag.Diagnostic) {
	reader := yamldoc.Reader{File: File(slug)}
	root := reader.Parse(text)
	c := &Connection{Slug: slug}
	version := root.Get("version").Required()
	if c.Version = c.readCount(version); c.Version > 1 {
		version.Invalidf("is %d, and this release of archmax reads version 1", c.Version)
		return nil, reader.Diagnostics()
	}
	c.Kind = root.Get("kind").Required().OneOf(kindNames()...)
	for _, k := range kinds {
		if k.name == c.Kind {
			root.Mapping(slices.Concat([]string{"version", "kind"}, k.keys, []string{"credential"})...)
			k.read(c, root)
		}
	}
	c.Credential = readCredential(root.Get("credential"))
	if findings := reader.Diagnostics(); len(findings) > 0 {
		return nil, findings
	}
	return c, nil
}

func kindNames() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}

// readCount reads a whole number from 1 up, and gives 0 if there is none.
func (c *Connection) readCount(field *yamldoc.Field) int {
	count, given := field.Int(1)
	if given && strings.ContainsAny(field.Node.Text, ".eE") {
		c.DecimalIntegers = true
	}
	return count
}

func refuseKeys(root *yamldoc.Field, why string, keys ...string) {
	for _, key := range keys {
		if field := root.Get(key); field.Present() {
			field.AtKey().Invalidf("%s; remove it", why)
		}
	}
}

func needs(root *yamldoc.Field, key, partner string) {
	if field := root.Get(key); field.Present() && root.Get(partner).Missing() {
		field.AtKey().Invalidf("needs %s beside it", partner)
	}
}

// readChecked reports text that is not valid without repeating it.
func readChecked(field *yamldoc.Field, valid func(string) bool, complaint string) string {
	text := strings.TrimSpace(field.Text())
	if text != "" && !valid(text) {
		field.Invalidf("%s", complaint)
	}
	return text
}

func readCredential(field *yamldoc.Field) string {
	return readChecked(field, workflow.ValidSlug, "must be the credential's name, such as crm-token ("+workflow.SlugRule+"), and never the secret itself")
}

func readURL(field *yamldoc.Field) string {
	return readChecked(field, func(text string) bool {
		address, err := url.Parse(text)
		return err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != "" && address.User == nil
	}, "must be an address that starts with https:// or http://, without a user name or password; a secret belongs in a credential")
}

func readHeader(root *yamldoc.Field) string {
	return readChecked(root.Get("header"), func(name string) bool { return strings.Trim(name, lettersAndDigits+"-_") == "" },
		"must be only the name of a header, such as X-Api-Key; the credential is its value")
}

func readNumber(field *yamldoc.Field) *float64 {
	if number, given := field.Float(0); given {
		return &number
	}
	return nil
}

func readEnv(field *yamldoc.Field) (pairs []string) {
	for _, entry := range field.Mapping().Entries() {
		if !validVariable(entry.Key) {
			entry.AtKey().Invalidf("must be named with letters, digits and underscores")
		}
		pairs = append(pairs, entry.Key+"="+entry.Str())
	}
	return pairs
}

func validVariable(name string) bool {
	return name != "" && strings.Trim(name, lettersAndDigits+"_") == ""
}

// validSpec takes only a file that a server's draft can hold too.
func validSpec(file string) bool {
	return fs.ValidPath(file) && file[0] != '.' && !strings.Contains(file, `\`) && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(file)))
}

// validCollection leaves two underscores in a row to mark where the collection ends.
func validCollection(name string) bool {
	return validVariable(strings.ReplaceAll(name, "-", "_")) && workflow.ValidSlug(strings.ToLower(strings.ReplaceAll(name, "_", "-")))
}
