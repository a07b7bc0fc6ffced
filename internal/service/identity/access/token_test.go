package access_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

const unauthenticated = "access.unauthenticated"

func TestAnAPIKeyEndsWhenItExpiresOrIsRevokedOrItsMemberLeaves(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		a := newAcme(d)
		var brief, revoked, left, lasting access.APIKey
		d.Do(func(tx *db.Tx) {
			ann := a.addMember(tx, "ann")
			brief = testdb.Must(access.CreateKey(tx, a.id, a.owner, "brief", tx.Now.Plus(time.Hour)))
			revoked = testdb.Must(access.CreateKey(tx, a.id, a.owner, "revoked", db.Time{}))
			lasting = testdb.Must(access.CreateKey(tx, a.id, a.owner, "lasting", db.Time{}))
			left = testdb.Must(access.CreateKey(tx, a.id, ann, "left", db.Time{}))
			want := access.Bearer{User: a.owner, OrganizationID: a.id, ExpiresAt: brief.ExpiresAt, KeyID: brief.ID}
			if got := testdb.Must(access.ByKey(tx, brief.Key)); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if own := testdb.Must(access.Keys(tx, a.id, ann.Email, db.Cursor{Limit: 10})).Items; len(own) != 1 || own[0].Member != ann.Email || own[0].Key != "" {
				t.Errorf("her keys are %+v", own)
			}
			testdb.Check(revoked.Revoke(tx))
			testdb.Check(access.RemoveMember(tx, a.id, ann.ID))
		})
		d.Pass(time.Hour)
		for _, key := range []access.APIKey{brief, revoked, left} {
			d.Refuses(unauthenticated, func(tx *db.Tx) { testdb.Must(access.ByKey(tx, key.Key)) })
		}
		d.Do(func(tx *db.Tx) { testdb.Must(access.ByKey(tx, lasting.Key)) })
		for _, expiry := range []time.Time{testdb.Start, testdb.Start.AddDate(101, 0, 0)} {
			d.Refuses("key.expiry", func(tx *db.Tx) { testdb.Must(access.CreateKey(tx, a.id, a.owner, "odd", db.At(expiry))) })
		}
	})
}

func TestATenantTokenOutlivesNeitherItsLifetimeNorItsKey(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		a := newAcme(d)
		scope := access.Tenancy{EnvironmentID: "main", TenantID: "shop-7", Workflow: "chat", View: access.ConversationView}
		var tokens []string
		d.Do(func(tx *db.Tx) {
			key := testdb.Must(access.CreateKey(tx, a.id, a.owner, "shop", tx.Now.Plus(2*time.Hour)))
			for _, lifetime := range []time.Duration{time.Hour, 3 * time.Hour} {
				token, _, err := scope.Grant(tx, key.ID, lifetime)
				testdb.Check(err)
				tokens = append(tokens, token)
			}
		})
		for _, token := range tokens {
			d.Refuses(unauthenticated, func(tx *db.Tx) { testdb.Must(access.ByKey(tx, token)) })
			d.Do(func(tx *db.Tx) {
				if got := testdb.Must(access.ByTenantToken(tx, token)); got.Tenancy != scope || got.User != a.owner {
					t.Errorf("got %+v", got)
				}
			})
			d.Pass(time.Hour)
			d.Refuses(unauthenticated, func(tx *db.Tx) { testdb.Must(access.ByTenantToken(tx, token)) })
		}
	}, "main")
}

func TestANewPasswordEndsTheOtherSignIns(t *testing.T) {
	testdb.OnBoth(t, func(_ *testing.T, d *testdb.DB) {
		a := newAcme(d)
		var kept, other string
		d.Do(func(tx *db.Tx) {
			kept, other = testdb.Must(access.StartLogin(tx, a.owner.ID, a.id)), testdb.Must(access.StartLogin(tx, a.owner.ID, a.id))
			testdb.Check(a.owner.SetPassword(tx, "a hash", kept))
			testdb.Must(access.ByLogin(tx, kept))
		})
		d.Refuses(unauthenticated, func(tx *db.Tx) { testdb.Must(access.ByLogin(tx, other)) })
		d.Pass(access.LoginLifetime)
		d.Refuses(unauthenticated, func(tx *db.Tx) { testdb.Must(access.ByLogin(tx, kept)) })
	})
}

func TestASetupTokenWorksOnlyOnAnEmptyServer(t *testing.T) {
	testdb.OnBoth(t, func(_ *testing.T, d *testdb.DB) {
		var token string
		d.Do(func(tx *db.Tx) {
			token = testdb.Must(access.NewSetupToken(tx))
			testdb.Check(access.CheckSetupToken(tx, token))
		})
		d.Refuses(unauthenticated, func(tx *db.Tx) { testdb.Check(access.CheckSetupToken(tx, "wrong")) })
		newAcme(d)
		d.Refuses(unauthenticated, func(tx *db.Tx) { testdb.Check(access.CheckSetupToken(tx, token)) })
	})
}

func TestAPasswordMatchesOnlyItsOwnHash(t *testing.T) {
	t.Parallel()
	hash, err := access.HashPassword("caf\u00e9 au lait")
	if err != nil {
		t.Fatal(err)
	}
	if r := (access.Record{PasswordHash: hash}); !r.HasPassword("cafe\u0301 au lait") || r.HasPassword("cafe au lait") || (access.Record{}).HasPassword("") {
		t.Error("only the same text matches, however its accents are composed")
	}
	for _, length := range []int{7, 257} {
		if _, err := access.HashPassword(strings.Repeat("é", length)); err == nil {
			t.Errorf("a password of %d characters was accepted", length)
		}
	}
}

func TestPasswordAttemptsAreLimitedForEachAddressAndInTotal(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		const email = "ann@example.com"
		from := func(address string) func(*db.Tx) {
			return func(tx *db.Tx) { testdb.Check(access.CountAttempt(tx, email, address)) }
		}
		var allowed atomic.Int32
		var attempts sync.WaitGroup
		for range 12 {
			attempts.Go(func() {
				if d.Write(t.Context(), func(tx *db.Tx) error { return access.CountAttempt(tx, email, "home") }) == nil {
					allowed.Add(1)
				}
			})
		}
		attempts.Wait()
		d.Pass(5 * time.Minute)
		if wait := d.Refuses("password.throttled", from("home")).RetryAfter; allowed.Load() != 5 || wait != 10*time.Minute {
			t.Errorf("%d attempts were allowed, and the wait is %s", allowed.Load(), wait)
		}
		d.Do(func(tx *db.Tx) {
			for i := range 95 {
				from(fmt.Sprint("place-", i))(tx)
			}
		})
		d.Refuses("password.throttled", from("office"))
		d.Do(func(tx *db.Tx) { testdb.Check(access.CountAttempt(tx, "bob@example.com", "home")) })
		d.Pass(10 * time.Minute)
		d.Do(from("home"))
	})
}
