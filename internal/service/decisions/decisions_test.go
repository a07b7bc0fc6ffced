package decisions

import (
	"encoding/base64"
	"testing"
	"time"
)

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

// The example is the one that the libraries of Standard Webhooks test themselves with.
func TestTheSignatureIsTheStandards(t *testing.T) {
	key, _ := base64.StdEncoding.DecodeString("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
	if got := signature(key, "msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", []byte(`{"test": 2432232314}`)); got != "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=" {
		t.Error(got)
	}
}

func TestRetryAfterIsReadAndBounded(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "120": 2 * time.Minute, "99999999999999999999": longestWait, "Thu, 01 Jan 2026 01:00:00 GMT": time.Hour,
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%q: got %s, want %s", header, got, want)
		}
	}
}
