package connection

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/base/diag"
)

var wellFormed = map[string]Connection{
	"kind: llm\nbaseUrl: https://models.invalid/v1\ncredential: key\nmaxOutputTokens: 900\ntemperature: 0\nrates: {pip: {input: 1, output: 2.5, cacheRead: 0}}": {
		Keys: Keys{Kind: LLM, Credential: "key", BaseURL: "https://models.invalid/v1", MaxOutputTokens: 900, Temperature: new(0.0),
			Rates: map[string]Rate{"pip": {Input: 1, Output: 2.5, CacheRead: new(0.0)}}},
	},
	"kind: llm\nbaseUrl: script:replies.yaml\nmaxOutputTokens: 1e3": {
		Keys: Keys{Kind: LLM, BaseURL: "script:replies.yaml", MaxOutputTokens: 1000, Rates: map[string]Rate{}}, DecimalIntegers: true,
	},
	"kind: mcp\nurl: ' https://farm.invalid/mcp '": {Keys: Keys{Kind: MCP, URL: "https://farm.invalid/mcp"}},
	"kind: mcp\nurl: http://farm.invalid\ncredential: key\nheader: X-Api-Key\ncollection: Big_farm": {
		Keys: Keys{Kind: MCP, Credential: "key", Collection: "Big_farm", URL: "http://farm.invalid", Header: "X-Api-Key"},
	},
	"kind: mcp\ncommand: npx\nargs: [-y, '80']\nenv: {MODE: dry}\ncredential: key\ncredentialEnv: KEY": {
		Keys:    Keys{Kind: MCP, Credential: "key"},
		Process: &Process{Command: "npx", Args: []string{"-y", "80"}, Env: []string{"MODE=dry"}, CredentialEnv: "KEY"},
	},
	"kind: mcp\nurl: https://farm.invalid\noauth: {}": {Keys: Keys{Kind: MCP, URL: "https://farm.invalid", OAuth: &OAuth{}}},
	"kind: mcp\nurl: https://farm.invalid\ncredential: key\noauth: {tokenUrl: https://id.invalid, clientId: 12345678901234567890, scopes: read write}": {
		Keys: Keys{Kind: MCP, URL: "https://farm.invalid", Credential: "key", OAuth: &OAuth{TokenURL: "https://id.invalid", ClientID: "12345678901234567890", Scopes: []string{"read", "write"}}},
	},
	"kind: s3\nendpoint: https://s3.invalid\nbucket: crates\nregion: north\ncredential: key": {
		Keys: Keys{Kind: S3, Credential: "key", Endpoint: "https://s3.invalid", Bucket: "crates", Region: "north"},
	},
	"kind: access\nscheme: hmac-sha256\ncredential: key\nheader: X-Sign":     {Keys: Keys{Kind: Access, Credential: "key", Scheme: "hmac-sha256", Header: "X-Sign"}},
	"kind: access\nscheme: oidc\nissuer: https://id.invalid\naudience: farm": {Keys: Keys{Kind: Access, Scheme: "oidc", Issuer: "https://id.invalid", Audience: "farm"}},
}

func TestTheAPIOffersEveryKind(t *testing.T) {
	field, _ := reflect.TypeFor[Keys]().FieldByName("Kind")
	if got, want := field.Tag.Get("enum"), strings.Join(kindNames(), ","); got != want {
		t.Errorf("the enum tag is %q, and the kinds are %q", got, want)
	}
}

func TestToolsAreNamedAfterTheCollectionOrElseTheSlug(t *testing.T) {
	for keys, collection := range map[string]string{"": "farm", "collection: barn\n": "barn"} {
		c, findings := Parse("farm", remoteFile+keys+"readOnly: [look, "+collection+"__count]\nacts: ["+collection+"__sow]")
		if c == nil {
			t.Fatal(findings)
		}
		if name := c.ToolName("pick"); name != collection+"__pick" || !c.MayServe(name) || c.MayServe(collection+"s__pick") {
			t.Errorf("%q: the tool is %s", keys, name)
		}
		if !c.OnlyReads(false, "look") || !c.OnlyReads(false, "count") || c.OnlyReads(false, "pick") || !c.OnlyReads(true, "pick") || c.OnlyReads(true, "sow") {
			t.Errorf("%q: readOnly or acts is misread", keys)
		}
	}
}

func TestEveryKindParses(t *testing.T) {
	for text, want := range wellFormed {
		want.Slug, want.Version = "farm", 1
		if got, findings := Parse("farm", "version: 1\n"+text); !reflect.DeepEqual(got, &want) {
			t.Errorf("%s\ngot %+v, findings %v", text, got, findings)
		}
	}
}

const (
	mcpFile    = "version: 1\nkind: mcp\n"
	remoteFile = mcpFile + "url: https://farm.invalid\n"
	company    = "identityProvider: {issuer: https://id.invalid, clientId: b}"
)

var malformed = map[string]string{
	"kind: mcp\nurl: https://farm.invalid": "1:1: version is required",
	"version: 2\nkind: ftp":                "1:10: version is 2, and this release of archmax reads version 1",
	"version: 1\nkind: MCP":                "2:7: kind cannot be 'MCP'. Did you mean 'mcp'?",
	"version: 1\n\tkind: mcp":              "indent with spaces",

	mcpFile:                                                "url is required, or else command",
	mcpFile + "URL: https://farm.invalid":                  "3:1: The document has the unknown key 'URL'. Did you mean 'url'?",
	mcpFile + "url: farm.invalid/hunter2":                  "3:6: url must be an address",
	mcpFile + "url: https://ops:hunter2@farm.invalid":      "3:6: url must be an address",
	mcpFile + "command: npx\nargs: [--port, 80]":           "4:16: args[1] must be a string, got the number 80; put it in quotes",
	mcpFile + "command: npx\ncredential: key":              "4:1: credential needs credentialEnv",
	mcpFile + "command: npx\ncredentialEnv: KEY":           "4:1: credentialEnv needs credential",
	mcpFile + "command: npx\nenv: {A=B: c}":                "4:7: env.A=B must be named with",
	remoteFile + "command: npx":                            "3:1: url cannot be used with command",
	remoteFile + "args: [-y]":                              "4:1: args is for a server that a command starts",
	remoteFile + "header: X-Key":                           "4:1: header needs credential",
	remoteFile + "credential: key\nheader: 'Key: hunter2'": "5:9: header must be only the name",
	remoteFile + "credential: sk_Hunter2":                  "4:13: credential must be the credential's name",
	remoteFile + "collection: a__b":                        "4:13: collection must be letters and digits",
	remoteFile + "collection: archmax":                     "4:13: collection must be set to another name",

	remoteFile + "oauth: true":                                                          "4:8: oauth must be a mapping",
	remoteFile + "oauth:":                                                               "oauth",
	remoteFile + "oauth: {clientSecret: hunter2}":                                       "unknown key 'clientSecret'",
	remoteFile + "oauth: {tokenUrl: https://id.invalid}":                                "oauth needs clientId",
	remoteFile + "oauth: {tokenUrl: https://id.invalid, clientId: a}":                   "oauth needs the client's secret",
	remoteFile + "oauth: {authorizeUrl: https://id.invalid}":                            "oauth needs tokenUrl",
	"version: 1\nkind: openapi\nspec: a.yaml\nbaseUrl: https://farm.invalid\noauth: {}": "oauth.tokenUrl is required",

	remoteFile + "readOnly: [sow]\nacts: [farm__sow]":                                 "acts lists 'farm__sow', which readOnly lists too",
	remoteFile + "oauth: {}\nidentityCredential: key":                                 "5:1: identityCredential needs identityProvider",
	remoteFile + "oauth: {" + company + "}":                                           "oauth needs clientId",
	remoteFile + "oauth: {clientId: a, tokenUrl: https://a.invalid, " + company + "}": "oauth needs audience",
	remoteFile + "oauth: {clientId: a, grant: client-credentials, " + company + "}":   "oauth needs no authorizeUrl and no grant",
	remoteFile + "oauth: {clientId: a, " + company + "}\nidentityCredential: Hunter2": "identityCredential must be the credential's name",

	"version: 1\nkind: llm\nbaseUrl: https://m.invalid\nrates: {pip: {input: 1}}":                 "4:9: rates.pip.output is required",
	"version: 1\nkind: s3\nendpoint: https://s3.invalid\nbucket: crates":                          "credential is required",
	"version: 1\nkind: access\nscheme: stripe\ncredential: key\nheader: X-":                       "5:1: header cannot be used with the scheme stripe",
	"version: 1\nkind: access\nscheme: bearer\ncredential: key\naudience: farm":                   "5:1: audience is only for the scheme oidc",
	"version: 1\nkind: access\nscheme: oidc\nissuer: https://id.invalid\naudience: a\nheader: X-": "6:1: header cannot be used with the scheme oidc",
}

func placed(findings []diag.Diagnostic) (lines []string) {
	for _, finding := range findings {
		lines = append(lines, finding.Place()+": "+finding.Message)
	}
	return lines
}

func TestAMistakeGetsOnePlacedFinding(t *testing.T) {
	for text, want := range malformed {
		got, findings := Parse("farm", text)
		if got != nil || len(findings) != 1 {
			t.Errorf("%s\ngot %v and %q", text, got, placed(findings))
		}
		wantPhrases(t, placed(findings), File("farm"), want, "!unter2")
	}
}

func TestLoadTakesFilesAsTheyWereSaved(t *testing.T) {
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"farm.yml": "\uFEFF" + strings.ReplaceAll(remoteFile, "\n", "\r\n\r\n"), "README.md": "Notes", "._farm.yml": "\x00",
		"mill.yaml": remoteFile, "Old Barn.yml": remoteFile, "silo.yml": "",
	} {
		files[Folder+"/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	connections, findings := Load(files)
	if len(connections) != 1 || connections[0].URL != "https://farm.invalid" || len(findings) != 3 {
		t.Errorf("got %v and %q", connections, placed(findings))
	}
	wantPhrases(t, placed(findings), "mill.yaml: Rename", "Old Barn.yml: Rename", "silo.yml: The document is empty")

	for i := range maxConnections {
		files[File(fmt.Sprint("c", i))] = &fstest.MapFile{}
	}
	_, findings = Load(files)
	wantPhrases(t, placed(findings), "the limit is 200")
	if connections, findings := Load(fstest.MapFS{}); connections != nil || findings != nil {
		t.Errorf("without the folder: %v and %v", connections, findings)
	}
}

func FuzzParse(f *testing.F) {
	for text := range wellFormed {
		f.Add("version: 1\n" + text)
	}
	for text := range malformed {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, findings := Parse("farm", text)
		if (c == nil) == (findings == nil) {
			t.Fatalf("got %v and %v", c, findings)
		}
		if c != nil && c.Kind != Access && (c.Address() == "") == (c.Process == nil) {
			t.Fatalf("%+v leads nowhere, or to two places", c)
		}
	})
}

// wantPhrases takes a leading ! to mean that the phrase must be absent.
func wantPhrases(t *testing.T, got any, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if bare, absent := strings.CutPrefix(phrase, "!"); strings.Contains(fmt.Sprint(got), bare) == absent {
			t.Errorf("want %q in: %.1000v", phrase, got)
		}
	}
}
