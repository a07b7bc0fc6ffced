package httpapi

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/archmax/archmax/internal/testenv"
)

var signingKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	return key
})

// An identityProvider signs in whoever its claims describe.
type identityProvider struct {
	url    string
	mu     sync.Mutex
	claims map[string]any
	asked  url.Values
}

func newIdentityProvider(t *testing.T) *identityProvider {
	p, mux := &identityProvider{}, http.NewServeMux()
	discovery := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: signingKey().Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	mux.Handle("/", discovery)
	mux.HandleFunc("/auth", func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.asked = r.URL.Query()
		http.Redirect(w, r, p.asked.Get("redirect_uri")+"?code=c&state="+p.asked.Get("state"), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if _, secret, _ := r.BasicAuth(); secret != secretMark || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != p.asked.Get("code_challenge") {
			http.Error(w, "refused "+secret, http.StatusUnauthorized)
			return
		}
		claims := map[string]any{"iss": p.url, "aud": "archmax", "exp": time.Now().Add(time.Hour).Unix(), "nonce": p.asked.Get("nonce"), "email_verified": true}
		maps.Copy(claims, p.claims)
		payload, _ := json.Marshal(claims)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"access_token": "a", "token_type": "Bearer", "id_token": oidctest.SignIDToken(signingKey(), "k", oidc.RS256, string(payload))})
	})
	s := httptest.NewServer(mux)
	t.Cleanup(s.Close)
	p.url = s.URL
	discovery.SetIssuer(s.URL)
	return p
}

func (p *identityProvider) signIn(browser *user, status int, claims ...any) answer {
	browser.t.Helper()
	p.mu.Lock()
	p.claims = nil
	_ = json.Unmarshal([]byte(object(claims...)), &p.claims)
	p.mu.Unlock()
	return browser.want(status, "GET !/auth/oidc")
}

func (p *identityProvider) signsIn(browser *user, email string, claims ...any) {
	browser.t.Helper()
	p.signIn(browser, 200, claims...)
	browser.get("/me").is("email", email)
}

func TestSingleSignOn(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		p := newIdentityProvider(t)
		w := newWorld(t, database, func(w *world) { w.options.OIDC = OIDC{p.url, "archmax", secretMark} })
		owner := w.withAgent()
		owner.get("/server").is("oidc", "/auth/oidc")

		p.signsIn(w.user(""), "owner@example.com", "sub", "1", "email", "Owner@example.com")
		p.signsIn(w.user(""), "owner@example.com", "sub", "1", "email", "renamed@example.com", "aud", []string{"archmax", "other"}, "azp", "archmax")
		p.signIn(w.user(""), 403, "sub", "2", "email", "owner@example.com", "email_verified", false).has("not confirmed")
		// Microsoft Entra ID has a claim of its own.
		p.signsIn(w.user(""), "owner@example.com", "sub", "entra", "email", "owner@example.com", "email_verified", nil, "xms_edov", true)
		p.signIn(w.user(""), 403, "sub", "2", "email", "owner@example.com", "email_verified", nil, "xms_edov", false).has("xms_edov")
		p.signIn(w.user(""), 403, "sub", "2", "email", "owner@example.com", "email_verified", false, "xms_edov", true)
		for _, wrong := range [][]any{
			{"aud", "other"}, {"aud", []string{"archmax", "other"}}, {"aud", []string{"archmax", "other"}, "azp", "other"},
			{"nonce", "other"}, {"iss", "https://example.com"}, {"exp", 1},
		} {
			p.signIn(w.user(""), 502, append(wrong, "sub", "1")...)
		}
		w.user("").want(401, "GET !/auth/oidc/callback?code=c&state="+p.asked.Get("state")).has("not begun in this browser")

		newcomer := w.user("")
		p.signIn(newcomer, 403, "sub", "3", "email", "new@example.com").has("invitation")
		owner.want(201, "POST /invitations", `{"email": "new@example.com", "groups": ["operator"]}`)
		p.signIn(newcomer, 200, "sub", "3", "email", "new@example.com", "name", "New Member")
		newcomer.get("/me").is("name", "New Member")
		newcomer.get(billing).is("role", "operator")

		// Whoever sent an invitation could have made this account, so the address alone does not open it.
		member := owner.invite("member@example.com")
		p.signIn(w.user(""), 403, "sub", "4", "email", "member@example.com").has("Sign in with that first")
		p.signIn(member.inBrowser(), 200, "sub", "4", "email", "member@example.com")
		p.signsIn(w.user(""), "member@example.com", "sub", "4")

		w.options.OIDC.ClientSecret = "wrong-" + secretMark
		w.restart()
		p.signIn(w.user(""), 502, "sub", "1")
	})
}
