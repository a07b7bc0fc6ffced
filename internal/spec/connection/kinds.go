package connection

import (
	"cmp"
	"strings"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// The kinds of connection.
const (
	// LLM is an endpoint that serves models.
	LLM = "llm"
	// MCP is a server of tools, at a URL or started by a command.
	MCP = "mcp"
	// OpenAPI is a REST API, whose operations are tools.
	OpenAPI = "openapi"
	// S3 is a bucket.
	S3 = "s3"
	// Access guards a trigger's endpoint.
	Access = "access"
)

// A kind lists the keys that its files may have, beside version, kind and credential, and reads them.
type kind struct {
	name string
	keys []string
	read func(c *Connection, root *yamldoc.Field)
}

var kinds = []kind{
	{LLM, []string{"baseUrl", "api", "keyHeader", "contextWindow", "reasoningEffort", "models", "rates", "maxOutputTokens", "maxConcurrentSessions", "temperature"}, readLLM},
	{MCP, []string{"url", "header", "command", "args", "env", "credentialEnv", "oauth", "identityCredential", "collection", "readOnly", "acts", "idempotent"}, readMCP},
	{OpenAPI, []string{"spec", "baseUrl", "header", "oauth", "identityCredential", "collection", "readOnly", "acts", "idempotent"}, readOpenAPI},
	{S3, []string{"endpoint", "bucket", "region"}, readS3},
	{Access, []string{"scheme", "header", "issuer", "audience", "subject"}, readAccess},
}

// Keys are the values in a connection's file, and zero where the file has none. The
// tags describe them in the server's API, and each doc tag names the kinds that have the key.
type Keys struct {
	Version               int                  `json:"version,omitempty" yaml:"version,omitempty" doc:"1, which is the default."`
	Kind                  string               `json:"kind" yaml:"kind" enum:"llm,mcp,openapi,s3,access"`
	BaseURL               string               `json:"baseUrl,omitempty" yaml:"baseUrl,omitempty" doc:"llm, openapi"`
	Spec                  string               `json:"spec,omitempty" yaml:"spec,omitempty" doc:"openapi: the path of its OpenAPI document among the environment's files."`
	URL                   string               `json:"url,omitempty" yaml:"url,omitempty" doc:"mcp"`
	Collection            string               `json:"collection,omitempty" yaml:"collection,omitempty" doc:"mcp, openapi"`
	ReadOnly              []string             `json:"readOnly,omitempty" yaml:"readOnly,omitempty" doc:"mcp, openapi: the tools that change nothing, although they are no GET and their server does not say readOnlyHint."`
	Acts                  []string             `json:"acts,omitempty" yaml:"acts,omitempty" doc:"mcp, openapi: the tools that change something, although they are a GET or their server says readOnlyHint."`
	Idempotent            []string             `json:"idempotent,omitempty" yaml:"idempotent,omitempty" doc:"mcp, openapi: the tools that take effect once, however often a call is sent with the same idempotency key."`
	Endpoint              string               `json:"endpoint,omitempty" yaml:"endpoint,omitempty" doc:"s3"`
	Bucket                string               `json:"bucket,omitempty" yaml:"bucket,omitempty" doc:"s3"`
	Region                string               `json:"region,omitempty" yaml:"region,omitempty" doc:"s3"`
	Scheme                string               `json:"scheme,omitempty" yaml:"scheme,omitempty" enum:"bearer,hmac-sha256,oidc,github,stripe,slack,standard-webhooks" doc:"access"`
	Issuer                string               `json:"issuer,omitempty" yaml:"issuer,omitempty" doc:"access"`
	Audience              string               `json:"audience,omitempty" yaml:"audience,omitempty" doc:"access"`
	Subject               string               `json:"subject,omitempty" yaml:"subject,omitempty" doc:"access"`
	Header                string               `json:"header,omitempty" yaml:"header,omitempty" doc:"mcp, openapi, access"`
	OAuth                 *OAuth               `json:"oauth,omitempty" yaml:"oauth,omitempty" doc:"mcp, openapi: how it gets access tokens. Its credential is then the client's secret."`
	Credential            string               `json:"credential,omitempty" yaml:"credential,omitempty" doc:"A credential's name, never the secret."`
	IdentityCredential    string               `json:"identityCredential,omitempty" yaml:"identityCredential,omitempty" doc:"mcp, openapi: the name of the credential with the client's secret at oauth.identityProvider."`
	KeyHeader             string               `json:"keyHeader,omitempty" yaml:"keyHeader,omitempty" doc:"llm: the name of the header that carries the key, if that is not the API's usual one."`
	API                   string               `json:"api,omitempty" yaml:"api,omitempty" enum:"chat,responses,messages" doc:"llm: the form of its requests. By default the address decides."`
	ContextWindow         int                  `json:"contextWindow,omitempty" yaml:"contextWindow,omitempty" minimum:"1000" maximum:"100000000" doc:"llm: the most tokens that a model takes, its answer included."`
	ReasoningEffort       string               `json:"reasoningEffort,omitempty" yaml:"reasoningEffort,omitempty" enum:"none,minimal,low,medium,high,xhigh,max" doc:"llm"`
	MaxOutputTokens       int                  `json:"maxOutputTokens,omitempty" yaml:"maxOutputTokens,omitempty" minimum:"1" doc:"llm"`
	MaxConcurrentSessions int                  `json:"maxConcurrentSessions,omitempty" yaml:"maxConcurrentSessions,omitempty" minimum:"1" doc:"llm: how many sessions may run on it at once. Others wait their turn."`
	Temperature           *float64             `json:"temperature,omitempty" yaml:"temperature,omitempty" doc:"llm"`
	Models                map[string]ModelKeys `json:"models,omitempty" yaml:"models,omitempty" doc:"llm: by model id, the settings in which a model differs from the connection."`
	Rates                 map[string]Rate      `json:"rates,omitempty" yaml:"rates,omitempty" doc:"llm: by model id."`
}

// Address is where the connection sends its requests and its credential. It is empty if it sends none over the network.
func (k Keys) Address() string { return strings.TrimSpace(cmp.Or(k.BaseURL, k.URL, k.Endpoint)) }

// SameDestination reports whether two connections send the same credential to the same place in the same way.
func (k Keys) SameDestination(other Keys) bool {
	return k.Kind == other.Kind && k.Address() == other.Address() && k.Bucket == other.Bucket && k.Header == other.Header && k.Credential == other.Credential &&
		strings.EqualFold(k.KeyHeader, other.KeyHeader) && k.IdentityCredential == other.IdentityCredential && k.OAuth.Same(other.OAuth)
}

// Credentials gives the names of all the credentials that the connection uses.
func (k Keys) Credentials() []string {
	return lists.Filter([]string{k.Credential, k.IdentityCredential}, func(name string) bool { return name != "" })
}

// readTools reads the keys of every connection that has tools.
func readTools(c *Connection, root *yamldoc.Field) {
	collection := root.Get("collection")
	c.Collection = readChecked(collection, validCollection, "must be letters and digits, in words joined by single hyphens or underscores")
	c.ReadOnly, c.Acts, c.Idempotent = root.Get("readOnly").Strings(), root.Get("acts").Strings(), root.Get("idempotent").Strings()
	if both := lists.Filter(c.Acts, func(tool string) bool { return c.inList(c.ReadOnly, c.OwnName(tool)) }); len(both) > 0 {
		root.Get("acts").Invalidf("lists %s, which readOnly lists too; remove it from one of them", yamldoc.Quote(both[0]))
	}
	if strings.HasPrefix(c.ToolCollection()+"_", "archmax_") {
		collection.Invalidf("must be set to another name, since tools whose names start with archmax_ are built in")
	}
}

func readOpenAPI(c *Connection, root *yamldoc.Field) {
	readTools(c, root)
	c.Spec = readChecked(root.Get("spec").Required(), validSpec,
		"must be the path of a .yaml or .json file from the workspace's root, such as apis/shop.yaml, and may not start with a dot; archmax connection import fetches a document from a URL")
	c.BaseURL, c.Header = readURL(root.Get("baseUrl").Required()), readHeader(root)
	readOAuth(c, root)
}

func readMCP(c *Connection, root *yamldoc.Field) {
	readTools(c, root)
	address, command := root.Get("url"), root.Get("command")
	switch {
	case command.Present():
		refuseKeys(root, "cannot be used with command", "url", "header", "oauth", "identityCredential")
		c.Process = &Process{Command: command.Text(), Args: root.Get("args").Strings(), Env: readEnv(root.Get("env"))}
		c.Process.CredentialEnv = readChecked(root.Get("credentialEnv"), validVariable, "must be the name of an environment variable, such as CRM_TOKEN")
		needs(root, "credential", "credentialEnv")
		needs(root, "credentialEnv", "credential")
	case address.Present():
		refuseKeys(root, "is for a server that a command starts, and cannot be used with url", "args", "env", "credentialEnv")
		c.URL, c.Header = readURL(address), readHeader(root)
		readOAuth(c, root)
	case address.Missing() && command.Missing():
		address.Invalidf("is required, or else command for a server that archmax starts")
	}
}

func readS3(c *Connection, root *yamldoc.Field) {
	root.Get("credential").Required()
	c.Endpoint = readURL(root.Get("endpoint").Required())
	c.Bucket, c.Region = root.Get("bucket").Required().Text(), root.Get("region").Text()
}

// The schemes of an access connection that stand for one sender's way of signing.
const (
	GitHub           = "github"
	Stripe           = "stripe"
	Slack            = "slack"
	StandardWebhooks = "standard-webhooks"
)

func readAccess(c *Connection, root *yamldoc.Field) {
	c.Scheme = root.Get("scheme").Required().OneOf("bearer", "hmac-sha256", "oidc", GitHub, Stripe, Slack, StandardWebhooks)
	switch c.Scheme {
	case "oidc":
		refuseKeys(root, "cannot be used with the scheme oidc", "credential", "header")
		c.Issuer, c.Audience = readURL(root.Get("issuer").Required()), root.Get("audience").Required().Text()
		c.Subject = root.Get("subject").Text()
	case GitHub, Stripe, Slack, StandardWebhooks:
		refuseKeys(root, "cannot be used with the scheme "+c.Scheme, "header", "issuer", "audience", "subject")
		root.Get("credential").Required()
	case "bearer", "hmac-sha256":
		refuseKeys(root, "is only for the scheme oidc", "issuer", "audience", "subject")
		root.Get("credential").Required()
		c.Header = readHeader(root)
	}
}
