// Package retryafter reads how long an HTTP response asks its client to wait.
package retryafter

import (
	"net/http"
	"strconv"
	"time"
)

// Of reads Retry-After, which holds seconds or a date, or the more exact Retry-After-Ms of OpenAI and Azure.
func Of(header http.Header, now time.Time) (wait time.Duration, stated bool) {
	if wait, stated := count(header.Get("Retry-After-Ms"), time.Millisecond); stated {
		return wait, true
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, date.Sub(now)), true
	}
	return count(header.Get("Retry-After"), time.Second)
}

func count(number string, unit time.Duration) (time.Duration, bool) {
	const longest = 1 << 62 // Callers can add to it without an overflow.
	if units, err := strconv.ParseFloat(number, 64); err == nil && units >= 0 {
		return time.Duration(min(units*float64(unit), longest)), true
	}
	return 0, false
}
