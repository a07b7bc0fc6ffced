package engine

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

var untilPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(\d+)(ms|s|m|h|d)|(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(?:Z|([+-]\d\d):?([0-5]\d))?)?)$`)
})

var untilUnits = map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}

// parseUntil reads a wait's due time: a duration from now, or a date or time, in UTC unless it has a zone.
func parseUntil(text string, now time.Time) (time.Time, error) {
	parts := untilPattern().FindStringSubmatch(strings.TrimSpace(text))
	switch {
	case parts == nil:
	case parts[1] != "":
		unit := untilUnits[parts[2]]
		if count, err := strconv.ParseInt(parts[1], 10, 64); err == nil && count > 0 && count <= math.MaxInt64/int64(unit) {
			return now.Add(time.Duration(count) * unit), nil
		}
	default:
		full := parts[3] + "T" + cmp.Or(parts[4], "00:00") + cmp.Or(parts[5], ":00") + cmp.Or(parts[6], "+00") + ":" + cmp.Or(parts[7], "00")
		// Outside these years an instant is the zero time, or cannot be stored.
		if due, err := time.Parse(time.RFC3339Nano, full); err == nil && due.UTC().Year() > 1 && due.UTC().Year() <= 9999 {
			return due, nil
		}
	}
	return time.Time{}, fmt.Errorf("'until' is %q, but must be a positive duration (500ms, 45s, 30m, 2h, 3d) or a date or time (2031-05-04, 2031-05-04T09:00+02:00)", clip(text, 60))
}
