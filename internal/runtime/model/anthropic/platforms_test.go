package anthropic_test

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/anthropic"
	"github.com/archmax/archmax/internal/runtime/model/provider"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

const (
	bedrockURL = "https://bedrock-runtime.eu-west-1.amazonaws.com/anthropic"
	vertexURL  = "https://aiplatform.googleapis.com/v1/projects/pears/locations/global/publishers/anthropic"
)

func TestTheAddressChoosesThePlatform(t *testing.T) {
	vertexModel := vertexURL + "/models/" + newest + ":streamRawPredict"
	for _, c := range []struct {
		base                  string
		api                   transport.API
		url, provider, header string
	}{
		{"https://api.anthropic.com", "", "https://api.anthropic.com/v1/messages", "anthropic", "X-Api-Key"},
		{"https://api.anthropic.com/v1/", "", "https://api.anthropic.com/v1/messages", "anthropic", "X-Api-Key"},
		{"https://gateway.invalid/v1/messages", "", "https://gateway.invalid/v1/messages", "anthropic", "X-Api-Key"},
		{"https://gateway.invalid/v1", transport.Messages, "https://gateway.invalid/v1/messages", "anthropic", "X-Api-Key"},
		{bedrockURL + "/v1", "", bedrockURL + "/v1/messages", "aws.bedrock", "X-Api-Key"},
		{strings.TrimSuffix(bedrockURL, "/anthropic"), transport.Messages, bedrockURL + "/v1/messages", "aws.bedrock", "X-Api-Key"},
		{vertexURL + "/models/other:rawPredict", "", vertexModel, "gcp.vertex_ai", "Authorization"},
		{strings.TrimSuffix(vertexURL, "/publishers/anthropic"), transport.Messages, vertexModel, "gcp.vertex_ai", "Authorization"},
	} {
		s := serve(t, ripe)
		s.endpoint.BaseURL, s.endpoint.API = c.base, c.api
		s.ask(newest, transport.Options{}, model.Request{})
		got, info := s.last(), model.InfoOf(s.model(newest, transport.Options{}))
		if got.url != c.url || info != (model.Info{ID: newest, InputWindow: 168_000, Provider: c.provider}) || !strings.HasSuffix(got.header.Get(c.header), testKey) {
			t.Errorf("%s: went to %s as %+v with %v", c.base, got.url, info, got.header)
		}
		want := "2023-06-01  " + newest
		if c.provider == "gcp.vertex_ai" {
			want = " vertex-2023-10-16 "
		}
		if versions := got.header.Get("Anthropic-Version") + " " + got.Version + " " + got.Model; versions != want {
			t.Errorf("%s: the header's version, the body's, and the model are %q", c.base, versions)
		}
	}
	for _, base := range []string{"https://openrouter.ai/api/v1", "https://gateway.invalid/anthropic/v1", "https://bedrock-runtime.eu-west-1.amazonaws.com/openai/v1"} {
		if anthropic.Serves(base) {
			t.Errorf("%s is taken for the Messages API", base)
		}
	}
}

// awsSignature follows AWS's description of Signature Version 4.
func awsSignature(got *received, secret, scope, signed string) string {
	address, _ := url.Parse(got.url)
	got.header.Set("Host", address.Host)
	canonical := "POST\n" + address.Path + "\n\n"
	for name := range strings.SplitSeq(signed, ";") {
		canonical += name + ":" + got.header.Get(name) + "\n"
	}
	canonical += fmt.Sprintf("\n%s\n%x", signed, sha256.Sum256([]byte(got.body)))
	key := []byte("AWS4" + secret)
	for _, text := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", got.header.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(canonical)))) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		key = mac.Sum(nil)
	}
	return fmt.Sprintf("%x", key)
}

func TestAWSKeysSignAndAreNotSent(t *testing.T) {
	for base, service := range map[string]string{
		bedrockURL: "bedrock",
		"https://vpce-1.bedrock-runtime.eu-west-1.vpce.amazonaws.com/anthropic": "bedrock",
		"https://bedrock-mantle.eu-west-1.api.aws/anthropic":                    "bedrock-mantle",
	} {
		s := serve(t, status(http.StatusForbidden, `{"message":"The canonical request should have been x-amz-security-token:session+token"}`))
		s.endpoint.BaseURL, s.endpoint.Key = base, "ASIAEXAMPLE:pear/secret:session+token\n"
		wantPhrases(t, s.try(newest, transport.Options{}, model.Request{}).err, "token:[hidden]")
		got := s.last()
		scope := got.header.Get("X-Amz-Date")[:8] + "/eu-west-1/" + service + "/aws4_request"
		signed := "anthropic-version;host;x-amz-content-sha256;x-amz-date;x-amz-security-token"
		wantPhrases(t, got.header, "!pear/secret", "!X-Api-Key", "session+token",
			"AWS4-HMAC-SHA256 Credential=ASIAEXAMPLE/"+scope+", SignedHeaders="+signed+", Signature="+awsSignature(got, "pear/secret", scope, signed))
	}
}

func TestAServiceAccountGetsOneTokenForManyCalls(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	private := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	s := serve(t, ripe, status(http.StatusForbidden, `[{"error":{"code":403,"message":"ya29.pear may not predict"}}]`))
	grants := []reply{status(http.StatusBadRequest, `{"error":"invalid_grant"}`), status(http.StatusOK, `{"access_token":"ya29.pear","expires_in":3600}`)}
	s.endpoint = transport.Endpoint{
		BaseURL: vertexURL, NoStreaming: true,
		Key: string(value.Indented(object{"type": "service_account", "client_email": "agent@pears.invalid", "private_key": string(private)})),
		Transport: inMemory(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.String() != "https://oauth2.googleapis.com/token" {
				s.ServeHTTP(w, r)
			} else if assertion, err := jose.ParseSignedCompact(r.FormValue("assertion"), []jose.SignatureAlgorithm{jose.RS256}); err != nil {
				t.Errorf("the assertion cannot be read: %v", err)
			} else if _, err := assertion.Verify(&key.PublicKey); err != nil || len(grants) == 0 {
				t.Errorf("a token is asked for with %d grants left: %v", len(grants), err)
			} else {
				grants[0](w, nil)
				grants = grants[1:]
			}
		}),
	}
	m := s.model(oldest+"@20251001", transport.Options{})
	err = complete(t.Context(), m, model.Request{}).err
	if _, outage := errors.AsType[*model.Outage](err); !outage {
		t.Errorf("a refused key is no outage: %v", err)
	}
	wantPhrases(t, err, "no access token", "invalid_grant")
	if err := complete(t.Context(), m, model.Request{}).err; err != nil {
		t.Fatal(err)
	}
	wantPhrases(t, complete(t.Context(), m, model.Request{}).err, "[hidden] may not predict")
	wantPhrases(t, s.last().url, "/models/claude-haiku-4-5@20251001:rawPredict")
	wantPhrases(t, s.last().header, "Bearer ya29.pear", "!PRIVATE")
}

func TestAKeyThatCannotWorkIsExplained(t *testing.T) {
	for _, c := range []struct{ base, key, want string }{
		{bedrockURL, "AKIApear", "<id>:<secret>"},
		{"https://api.anthropic.com", "AKIAEXAMPLE:pear", "an AWS access key"},
		{"https://api.anthropic.com", `{"private_key":"pear"}`, "a JSON file"},
		{vertexURL, `{"type":"external_account","client_email":"pear"}`, "not a service account"},
		{vertexURL, `{"type":"service_account","client_email":"a","private_key":"pear"}`, "damaged"},
		{"https://aiplatform.googleapis.com/v1", "pear", "no project and location"},
	} {
		_, err := provider.Open(transport.Endpoint{BaseURL: c.base, Key: c.key, API: transport.Messages}, nil)
		wantPhrases(t, err, c.want, "!pear")
	}
}
