package decisions

import "testing"

func TestWhomApproversAdmit(t *testing.T) {
	payer := Member{Email: "payer@example.com", Groups: []string{"finance-team"}}
	administrator := Member{Email: "root@example.com", Administers: true}
	for _, c := range []struct {
		approvers            []string
		payer, administrator bool
	}{
		{nil, true, true},
		{[]string{" Payer@Example.COM "}, true, false},
		{[]string{"Payer <payer@example.com>"}, true, false},
		{[]string{"other@example.com", "Group: Finance Team"}, true, false},
		{[]string{"finance-team"}, true, true},
		{[]string{"legal"}, false, true},
		{[]string{"group:finance", "group:", "groups:finance-team", "payer@", "payer@example.com.evil.example"}, false, false},
		{[]string{"group:*", "group:*administrator"}, false, false},
		{[]string{"*"}, false, true},
	} {
		if payer.Among(c.approvers) != c.payer || administrator.Among(c.approvers) != c.administrator {
			t.Errorf("%q: want payer %t and the administrator %t", c.approvers, c.payer, c.administrator)
		}
	}
}
