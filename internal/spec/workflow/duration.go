package workflow

import (
	"strconv"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

const (
	day         = 24 * time.Hour
	maxDuration = 3650 * day
)

// readDuration returns 0 for a duration that is absent or malformed.
func readDuration(field *yamldoc.Field) time.Duration {
	if !field.Present() {
		return 0
	}
	duration, ok := parseDuration(field.Node.Text)
	if !ok || duration < time.Millisecond || duration > maxDuration {
		field.Expected("a duration such as 90s, 15m, 24h or 7d, from 1ms to 3650d")
		return 0
	}
	return duration
}

// parseDuration is time.ParseDuration, and also reads a whole number of days.
func parseDuration(text string) (time.Duration, bool) {
	if digits, inDays := strings.CutSuffix(text, "d"); inDays {
		days, err := strconv.ParseUint(digits, 10, 16)
		return time.Duration(days) * day, err == nil
	}
	duration, err := time.ParseDuration(text)
	return duration, err == nil
}

// FormatDuration writes a duration as an author would: 90m as 1h30m, and 48h as 2d.
func FormatDuration(duration time.Duration) string {
	text := duration.String()
	switch {
	case duration > day && duration%day == 0:
		return strconv.Itoa(int(duration/day)) + "d"
	case duration >= time.Hour && duration%time.Hour == 0:
		return strings.TrimSuffix(text, "0m0s")
	case duration >= time.Minute && duration%time.Minute == 0:
		return strings.TrimSuffix(text, "0s")
	}
	return text
}
