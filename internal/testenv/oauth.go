package testenv

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// OAuthSecret is the secret of every client of an OAuthProvider. Each of its tokens starts with it too.
const OAuthSecret = "oauth-s3cr3t"

const (
	idToken      = OAuthSecret + "-id-token"
	assertionFor = OAuthSecret + "-assertion-for-"
)

// An OAuthProvider signs everyone in without a question. It rotates refresh tokens, and fails the test if one is used
// twice. It takes a client's secret only in the form, and its access tokens last an hour. For cross-app access, it
// is an identity provider, and trusts any other.
type OAuthProvider struct {
	URL string
	// Secret is its clients' secret. A test may change it before the first request.
	Secret string
	t      testing.TB

	mu      sync.Mutex
	codes   map[string]string
	access  map[string]bool
	refresh map[string]tokenState
	issued  int
	down    bool
	denying bool
}

type tokenState int

const (
	unknown tokenState = iota
	usable
	used
)

// NewOAuthProvider starts a provider, with /authorize, /token and /register.
func NewOAuthProvider(t testing.TB) *OAuthProvider {
	p := &OAuthProvider{Secret: OAuthSecret, t: t, codes: map[string]string{}, access: map[string]bool{}, refresh: map[string]tokenState{}}
	mux := http.NewServeMux()
	mux.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		answerJSON(w, http.StatusOK, map[string]any{
			"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token",
			"registration_endpoint": p.URL + "/register", "code_challenge_methods_supported": []string{"S256"},
		})
	})
	mux.HandleFunc("POST /register", func(w http.ResponseWriter, _ *http.Request) {
		answerJSON(w, http.StatusCreated, map[string]any{"client_id": "registered", "client_secret": OAuthSecret})
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		code := rand.Text()
		p.codes[code] = r.FormValue("code_challenge")
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+url.Values{"code": {code}, "state": {r.FormValue("state")}}.Encode(), http.StatusFound)
	})
	mux.HandleFunc("POST /token", p.token)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

func answerJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (p *OAuthProvider) token(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	given := r.FormValue("refresh_token")
	refuse := func(status int, code string) { // as careless providers do, it repeats the secrets
		answerJSON(w, status, map[string]any{"error": code, "error_description": "Not " + given + r.FormValue("subject_token") + r.FormValue("assertion") + r.FormValue("client_secret")})
	}
	switch grant := r.FormValue("grant_type"); {
	case p.down:
		refuse(http.StatusServiceUnavailable, "temporarily_unavailable")
	case r.FormValue("client_secret") != p.Secret:
		refuse(http.StatusUnauthorized, "invalid_client")
	case grant == oauthex.GrantTypeTokenExchange && (p.denying || r.FormValue("subject_token") != idToken):
		refuse(http.StatusBadRequest, "invalid_target")
	case grant == oauthex.GrantTypeTokenExchange:
		answerJSON(w, http.StatusOK, map[string]any{"access_token": assertionFor + r.FormValue("audience"), "issued_token_type": r.FormValue("requested_token_type"), "token_type": "N_A"})
	case grant == "refresh_token" && p.refresh[given] == used:
		p.t.Errorf("a refresh token was used twice")
		refuse(http.StatusBadRequest, "invalid_grant")
	case grant == "refresh_token" && p.refresh[given] == unknown,
		grant == "urn:ietf:params:oauth:grant-type:jwt-bearer" && r.FormValue("assertion") != assertionFor+p.URL,
		grant == "authorization_code" && p.codes[r.FormValue("code")] != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")):
		refuse(http.StatusBadRequest, "invalid_grant")
	default:
		delete(p.codes, r.FormValue("code"))
		access, refresh := OAuthSecret+rand.Text(), OAuthSecret+rand.Text()
		p.access[access], p.refresh[given], p.refresh[refresh] = true, used, usable
		p.issued++
		answerJSON(w, http.StatusOK, map[string]any{"access_token": access, "refresh_token": refresh, "id_token": idToken, "token_type": "Bearer", "expires_in": 3600})
	}
}

func (p *OAuthProvider) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

// Issued counts the access tokens so far.
func (p *OAuthProvider) Issued() (n int) {
	p.locked(func() { n = p.issued })
	return n
}

// EndAccess makes the access tokens useless before their time.
func (p *OAuthProvider) EndAccess() { p.locked(func() { clear(p.access) }) }

// Revoke does so with the refresh tokens too.
func (p *OAuthProvider) Revoke() { p.locked(func() { clear(p.access); clear(p.refresh) }) }

// SetDown has the token endpoint fail, or work again.
func (p *OAuthProvider) SetDown(down bool) { p.locked(func() { p.down = down }) }

// Deny has it refuse to exchange ID tokens, as when an administrator ends a person's access.
func (p *OAuthProvider) Deny() { p.locked(func() { p.denying = true }) }

// Guard gives the URL of a proxy to a service, which lets only requests with an access token through.
func (p *OAuthProvider) Guard(service string) string {
	target, err := url.Parse(service)
	if err != nil {
		p.t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var admitted bool
		if header := r.Header.Get("Authorization"); len(header) > len("Bearer ") {
			p.locked(func() { admitted = p.access[header[len("Bearer "):]] })
		}
		switch {
		case r.URL.Path == "/.well-known/oauth-protected-resource":
			answerJSON(w, http.StatusOK, map[string]any{"resource": "http://" + r.Host, "authorization_servers": []string{p.URL}})
		case admitted:
			proxy.ServeHTTP(w, r)
		default:
			http.Error(w, "Not "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		}
	}))
	p.t.Cleanup(server.Close)
	return server.URL
}
