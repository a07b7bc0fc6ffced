package oauth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/testenv"
)

// A scene is a provider, and a connection to it whose clients share a file and a clock.
type scene struct {
	*testenv.OAuthProvider
	t      *testing.T
	keys   connection.Keys
	file   File
	now    time.Time
	secret string
}

func newScene(t *testing.T) *scene {
	p := testenv.NewOAuthProvider(t)
	settings := &connection.OAuth{TokenURL: p.URL + "/token", AuthorizeURL: p.URL + "/authorize?prompt=consent", ClientID: "shop"}
	return &scene{p, t, connection.Keys{OAuth: settings}, File{Folder: t.TempDir(), Key: "shop"}, time.Now(), testenv.OAuthSecret}
}

// client shares nothing in memory with the others, like one in another process.
func (s *scene) client() *Client {
	client := &Client{
		Connection: &connection.Connection{Keys: s.keys}, Store: s.file, HowToSignIn: "sign in",
		Secret: func(string) (string, error) { return s.secret, nil }, Now: func() time.Time { return s.now },
	}
	if s.keys.OAuth.CrossApp() {
		client.IdentitySecret = func(string) (string, error) { return identitySecret, nil }
	}
	return client
}

func (s *scene) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// begin gives an attempt, and the provider's answer to it.
func (s *scene) begin() (Attempt, url.Values) {
	attempt, address, err := s.client().Begin(s.t.Context(), "http://localhost/back")
	s.check(err)
	request, _ := http.NewRequest(http.MethodGet, address, nil)
	response, err := http.DefaultTransport.RoundTrip(request)
	s.check(err)
	defer response.Body.Close()
	back, err := response.Location()
	s.check(err)
	return attempt, back.Query()
}

func (s *scene) signIn() {
	attempt, answer := s.begin()
	grant, err := s.client().Finish(s.t.Context(), attempt, answer)
	s.check(err)
	s.check(s.file.Change(s.t.Context(), func(g *Grant) bool { *g = grant; return true }))
}

// after moves the clock on and asks for a token. It wants that many tokens issued in all, and the failure, if one is given.
func (s *scene) after(d time.Duration, issued int, failure string) {
	s.t.Helper()
	s.now = s.now.Add(d)
	token, err := s.client().Token(s.t.Context())
	if said := fmt.Sprint(err); (token == "") != (failure != "") || !strings.Contains(said, failure) || strings.Contains(said, "s3cr3t") || s.Issued() != issued {
		s.t.Errorf("got %q and %v, after %d tokens", token, err, s.Issued())
	}
}

func TestASignInIsRenewedBeforeItExpiresAndOutlastsAnOutage(t *testing.T) {
	s := newScene(t)
	s.after(0, 0, "it needs a sign-in: sign in")
	s.signIn()
	if path, _ := s.file.path(); os.PathSeparator == '/' {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the file is %v, %v", info, err)
		}
	}
	s.after(54*time.Minute, 1, "")
	s.after(2*time.Minute, 2, "")
	s.SetDown(true)
	s.after(58*time.Minute, 2, "")
	s.after(3*time.Minute, 2, "gave no token: temporarily_unavailable")
	s.SetDown(false)
	s.after(0, 3, "")

	// A wrong secret does not cost the sign-in.
	s.secret = "wrong-s3cr3t"
	s.after(0, 3, "needs a new sign-in, because the provider refused to give a token (invalid_client")
	s.secret = testenv.OAuthSecret
	s.after(0, 4, "")

	s.Revoke()
	s.after(time.Hour, 4, "invalid_grant")
	s.SetDown(true)
	s.after(time.Hour, 4, "invalid_grant") // the provider is not asked again
}

func TestProcessesTakeTurnsToRefresh(t *testing.T) {
	s := newScene(t)
	s.signIn()
	for round := 2; round < 5; round++ {
		s.now = s.now.Add(time.Hour)
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				if _, err := s.client().Token(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		s.after(0, round, "")
	}
}

func TestAnAnswerThatIsNotTheProvidersIsRefused(t *testing.T) {
	s := newScene(t)
	s.keys = connection.Keys{Kind: connection.MCP, URL: s.Guard(s.URL), OAuth: &connection.OAuth{ClientID: "shop"}}
	for key, want := range map[string]string{"state": "another sign-in", "iss": "does not come from the provider", "error": "refused the sign-in (other)", "code": "invalid_grant"} {
		attempt, answer := s.begin()
		answer.Set(key, "other")
		if _, err := s.client().Finish(t.Context(), attempt, answer); !strings.Contains(fmt.Sprint(err), want) || s.Issued() != 0 {
			t.Errorf("with another %s: %v", key, err)
		}
	}
}

func TestAClientsSecretFollowsNoRedirectToAnotherOrigin(t *testing.T) {
	s := newScene(t)
	s.keys.OAuth.AuthorizeURL = ""
	s.after(0, 1, "")
	s.after(0, 1, "")
	moved := httptest.NewServer(http.RedirectHandler(s.URL+"/token", http.StatusTemporaryRedirect))
	defer moved.Close()
	s.keys.OAuth.TokenURL, s.file.Key = moved.URL, "moved"
	s.after(0, 1, "which is not followed")
}

func TestTheFirstStoredFormStillOpens(t *testing.T) {
	g, err := Decode([]byte(`{"format":1,"provider":{"tokenUrl":"https://id.example/token","clientId":"shop","authStyle":1},` +
		`"accessToken":"a","refreshToken":"r","expiresAt":"2026-01-01T00:00:00Z","secretDigest":""}`))
	c := connection.Connection{Slug: "shop", Keys: connection.Keys{Kind: connection.MCP, URL: "https://shop.example/mcp", OAuth: &connection.OAuth{}}}
	if err != nil || g.RefreshToken != "r" || g.ExpiresAt.Year() != 2026 || g.Provider.AuthStyle != 1 || c.TokenKey() != "d37eea5ed6e57bc1bf680f99bcac3864c1827376506eac757137be79a39172f1" {
		t.Errorf("got %+v, %v, under %s", g, err, c.TokenKey())
	}
}
