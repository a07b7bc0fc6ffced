package vault_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/testenv"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

func TestMain(m *testing.M) { testenv.RunAndCheckLeaks(m) }

func open(t *testing.T, key string) *vault.Vault {
	v, err := vault.New(key)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestASecretOpensOnlyUnchangedAndWithItsKeyAndLabel(t *testing.T) {
	key, secret := vault.NewKey(), []byte("the secret")
	v := open(t, key)
	sealed := v.Seal("here", secret)
	if bytes.Contains(sealed, secret) || bytes.Equal(sealed, v.Seal("here", secret)) {
		t.Error("sealing must hide the secret, and differ each time")
	}
	if got, err := open(t, " "+key+"\n").Open("here", sealed); err != nil || !bytes.Equal(got, secret) {
		t.Errorf("with space around the key: %q, %v", got, err)
	}
	refused := func(what string, v *vault.Vault, label string, sealed []byte) {
		if got, err := v.Open(label, sealed); got != nil || !errors.Is(err, vault.ErrWrongKey) {
			t.Errorf("%s: %q, %v", what, got, err)
		}
	}
	refused("another label", v, "there", sealed)
	refused("another key", open(t, vault.NewKey()), "here", sealed)
	for i := range sealed {
		changed := bytes.Clone(sealed)
		changed[i] ^= 1
		refused("a changed byte", v, "here", changed)
		refused("cut short", v, "here", sealed[:i])
	}
}

func TestAShortMasterKeyIsRefused(t *testing.T) {
	if _, err := vault.New(strings.Repeat("k", 31) + " \n"); err == nil {
		t.Error("31 characters were accepted")
	}
	open(t, strings.Repeat("k", 32))
}

func TestADatabaseKeepsItsFirstKeyUntilItIsReplaced(t *testing.T) {
	testdb.OnBoth(t, func(t *testing.T, d *testdb.DB) {
		first, second := open(t, vault.NewKey()), open(t, vault.NewKey())
		holds := func(current, other *vault.Vault) {
			t.Helper()
			if err := d.Write(t.Context(), current.Hold); err != nil {
				t.Errorf("the current key: %v", err)
			}
			if err := d.Write(t.Context(), other.Hold); !errors.Is(err, vault.ErrWrongKey) {
				t.Errorf("the other key: %v", err)
			}
		}
		inUse := func() (used bool) {
			d.Do(func(tx *db.Tx) { used = testdb.Must(vault.InUse(tx)) })
			return used
		}
		before := inUse()
		holds(first, second)
		if after := inUse(); before || !after {
			t.Errorf("InUse was %t before the first key, and %t after", before, after)
		}
		d.Do(func(tx *db.Tx) { testdb.Check(second.Replace(tx)) })
		holds(second, first)
	})
}
