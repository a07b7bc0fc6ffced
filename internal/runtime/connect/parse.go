package connect

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const lettersAndDigits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// Parse reads a connection file, and gives no Connection if it finds anything
// wrong. A finding never repeats a value that may be a secret put there by mistake.
func Parse(slug, text string) (*Connection, []diag.Diagnostic) {
	reader := yamldoc.Reader{File: File(slug)}
	root := reader.Parse(text)
	version := root.Get("version").Required()
	if number, _ := version.Int(1); number > 1 {
		version.Invalidf("is %d, and this release of archmax reads version 1", number)
		return nil, reader.Diagnostics()
	}
	c := &Connection{Slug: slug}
	switch root.Get("kind").Required().OneOf("llm", "mcp", "s3", "access") {
	case "llm":
		c.LLM = readLLM(root)
	case "mcp":
		c.MCP = readMCP(root, slug)
	case "s3":
		c.S3 = readS3(root)
	case "access":
		c.Access = readAccess(root)
	}
	c.Credential = readChecked(root.Get("credential"), workflow.ValidSlug,
		"must be the credential's name, such as crm-token ("+workflow.SlugRule+"), and never the secret itself")
	if findings := reader.Diagnostics(); len(findings) > 0 {
		return nil, findings
	}
	return c, nil
}

func allowKeys(root *yamldoc.Field, keys ...string) {
	root.Mapping(slices.Concat([]string{"version", "kind"}, keys, []string{"credential"})...)
}

func readLLM(root *yamldoc.Field) *LLM {
	allowKeys(root, "baseUrl", "rates", "maxOutputTokens", "temperature")
	llm := &LLM{BaseURL: readBaseURL(root), Temperature: readNumber(root.Get("temperature")), Rates: map[string]model.Price{}}
	llm.MaxOutputTokens, _ = root.Get("maxOutputTokens").Int(1)
	for _, rate := range root.Get("rates").Mapping().Entries() {
		rate.Mapping("input", "output", "cacheRead", "cacheWrite")
		price := model.Price{CacheRead: readNumber(rate.Get("cacheRead")), CacheWrite: readNumber(rate.Get("cacheWrite"))}
		price.Input, _ = rate.Get("input").Required().Float(0)
		price.Output, _ = rate.Get("output").Required().Float(0)
		llm.Rates[rate.Key] = price
	}
	return llm
}

// readBaseURL also takes script:<file>, for the scripted model.
func readBaseURL(root *yamldoc.Field) string {
	field := root.Get("baseUrl").Required()
	if field.Is(yamldoc.String) && strings.HasPrefix(field.Node.Text, "script:") {
		refuseKeys(root, "is not for the scripted model", "credential", "rates")
		return field.Text()
	}
	return readURL(field)
}

func readMCP(root *yamldoc.Field, slug string) *MCP {
	allowKeys(root, "url", "header", "command", "args", "env", "credentialEnv", "collection", "readOnly")
	collection, address, command := root.Get("collection"), root.Get("url"), root.Get("command")
	server := &MCP{Collection: cmp.Or(readChecked(collection, validCollection, "must be letters and digits, in words joined by single hyphens or underscores"), slug)}
	for _, name := range root.Get("readOnly").Strings() {
		server.ReadOnly = append(server.ReadOnly, strings.TrimPrefix(name, server.Collection+collectionMark))
	}
	if strings.HasPrefix(server.Collection+"_", "archmax_") {
		collection.Invalidf("must be set to another name, since tools whose names start with archmax_ are built in")
	}
	switch {
	case command.Present():
		refuseKeys(root, "cannot be used with command", "url", "header")
		server.Command, server.Args, server.Env = command.Text(), root.Get("args").Strings(), readEnv(root.Get("env"))
		server.CredentialEnv = readChecked(root.Get("credentialEnv"), validVariable, "must be the name of an environment variable, such as CRM_TOKEN")
		needs(root, "credential", "credentialEnv")
		needs(root, "credentialEnv", "credential")
	case address.Present():
		refuseKeys(root, "is for a server that a command starts, and cannot be used with url", "args", "env", "credentialEnv")
		server.URL, server.Header = readURL(address), readHeader(root)
		needs(root, "header", "credential")
	case address.Missing() && command.Missing():
		address.Invalidf("is required, or else command for a server that archmax starts")
	}
	return server
}

func readS3(root *yamldoc.Field) *S3 {
	allowKeys(root, "endpoint", "bucket", "region")
	root.Get("credential").Required()
	return &S3{Endpoint: readURL(root.Get("endpoint").Required()), Bucket: root.Get("bucket").Required().Text(), Region: root.Get("region").Text()}
}

func readAccess(root *yamldoc.Field) *Access {
	allowKeys(root, "scheme", "header", "issuer", "audience", "subject")
	access := &Access{Scheme: root.Get("scheme").Required().OneOf("bearer", "hmac-sha256", "oidc")}
	switch access.Scheme {
	case "oidc":
		refuseKeys(root, "cannot be used with the scheme oidc", "credential", "header")
		access.Issuer, access.Audience = readURL(root.Get("issuer").Required()), root.Get("audience").Required().Text()
		access.Subject = root.Get("subject").Text()
	case "bearer", "hmac-sha256":
		refuseKeys(root, "is only for the scheme oidc", "issuer", "audience", "subject")
		root.Get("credential").Required()
		access.Header = readHeader(root)
	}
	return access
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

// validCollection leaves two underscores in a row to mark where the collection ends.
func validCollection(name string) bool {
	return validVariable(strings.ReplaceAll(name, "-", "_")) && workflow.ValidSlug(strings.ToLower(strings.ReplaceAll(name, "_", "-")))
}
