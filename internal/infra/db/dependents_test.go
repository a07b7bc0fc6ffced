package db_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/testenv"
)

// A payment counts only if its account is open.
type payment struct {
	account string
	number  int64
}

func TestDependentsAreStoredOnlyWithTheirRowAndAllOrNothing(t *testing.T) {
	testenv.OnEveryDatabase(t, func(t *testing.T, url string) {
		d := open(t, url)
		err := d.Write(t.Context(), func(tx *db.Tx) error {
			return errors.Join(tx.Exec("CREATE TABLE accounts (name TEXT PRIMARY KEY, uses BIGINT)"), tx.Exec("INSERT INTO accounts VALUES ('open', 0)"),
				tx.Exec("CREATE TABLE payments (account TEXT, n BIGINT PRIMARY KEY)"))
		})
		if err != nil {
			t.Fatal(err)
		}
		var changed []string
		store := func(tx *db.Tx, batches [][]payment) (err error) {
			accounts, numbers := db.NewValues("account"), db.NewValues("account", "n")
			accounts.Add("open")
			accounts.Add("closed")
			for _, p := range slices.Concat(batches...) {
				numbers.Add(p.account, p.number)
			}
			const insert = "INSERT INTO payments (account, n) SELECT * FROM {values}"
			changed, err = tx.ChangeWithDependents(accounts, "name", "UPDATE accounts SET uses = uses + 1 FROM {values} WHERE name = v.account",
				db.Dependent{Values: db.NewValues("account", "n"), Statement: insert}, db.Dependent{Values: numbers, Statement: insert})
			return err
		}
		group := db.NewStatementGroup(d, store)
		if err := group.Do([]payment{{"open", 1}, {"closed", 2}, {"open", 3}}); err != nil || !slices.Equal(changed, []string{"open"}) {
			t.Errorf("in a group, %v changed: %v", changed, err)
		}
		if err := d.Write(t.Context(), func(tx *db.Tx) error { return store(tx, [][]payment{{{"closed", 4}, {"open", 5}}}) }); err != nil {
			t.Error(err)
		}
		if group.Do([]payment{{"open", 6}, {"open", 1}}) == nil {
			t.Error("a number was stored twice")
		}
		if numbers, err := db.All[int64](d.Live(t.Context()), "SELECT n FROM payments ORDER BY n"); !slices.Equal(numbers, []int64{1, 3, 5}) {
			t.Errorf("%v are stored: %v", numbers, err)
		}
		if uses, err := db.Get[int](d.Live(t.Context()), "SELECT uses FROM accounts"); uses != 2 {
			t.Errorf("the account was used %d times: %v", uses, err)
		}
	})
}
