package retryafter

import (
	"net/http"
	"testing"
	"time"
)

func TestEveryFormIsRead(t *testing.T) {
	const unstated = -1
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Duration{
		"": unstated, "soon": unstated, "-5": unstated, "NaN": unstated, "0": 0, "120": 2 * time.Minute, "1.5": 1500 * time.Millisecond,
		"99999999999999999999": 1 << 62, "Thu, 01 Jan 2026 01:00:00 GMT": time.Hour, "Wed, 31 Dec 2025 01:00:00 GMT": 0,
	} {
		if got, stated := Of(http.Header{"Retry-After": {text}}, now); got != max(want, 0) || stated == (want == unstated) {
			t.Errorf("%q: got %s, %v, want %s", text, got, stated, want)
		}
	}
	if got, _ := Of(http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"20"}}, now); got != 20*time.Millisecond {
		t.Errorf("got %s", got)
	}
}
