// Package schedule works out when a cron line fires in a time zone.
package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // the binary may run where there is no zone database

	"github.com/robfig/cron/v3"
)

// A Schedule is a cron line in a time zone.
type Schedule struct {
	ticks cron.Schedule
	zone  *time.Location
	// hourly is true if the schedule fires in every hour. It then follows elapsed time when daylight saving starts or ends.
	hourly bool
}

var shorthands = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// Parse reads five cron fields, or a shorthand such as @daily. An empty timezone means UTC.
// It fails for a line that would never fire.
func Parse(line, timezone string) (s Schedule, err error) {
	if s.zone, err = Zone(timezone); err != nil {
		return s, err
	}
	fields := strings.Fields(cmp.Or(shorthands[strings.ToLower(strings.TrimSpace(line))], line))
	if len(fields) != 5 || strings.Contains(line, "=") || strings.HasPrefix(fields[0], "@") {
		return s, errors.New(`the cron line needs five fields (minute, hour, day, month and weekday) as in "0 9 * * 1-5", or one of @hourly, @daily, @weekly, @monthly and @yearly`)
	}
	days := strings.Split(fields[4], ",")
	for i, item := range days {
		days[i] = withSundayAsZero(item)
	}
	fields[4], s.hourly = strings.Join(days, ","), fields[1] == "*"
	if s.ticks, err = cron.ParseStandard(strings.Join(fields, " ")); err != nil {
		return s, fmt.Errorf("the cron line does not parse: %.200s", err.Error())
	}
	// The parser takes a field of commas alone, and would then search five years minute by minute.
	isEmpty := func(field string) bool { return strings.Trim(field, ",") == "" }
	if slices.ContainsFunc(fields, isEmpty) || s.ticks.Next(time.Unix(0, 0).UTC()).IsZero() {
		return s, errors.New("the cron line names a date that never comes")
	}
	return s, nil
}

// Zone finds a time zone by its IANA name. An empty name means UTC.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("the timezone %.100q is not known; give one such as Europe/Berlin", name)
	}
	return zone, nil
}

var weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// withSundayAsZero rewrites an item of the weekday field that ends on Sunday, such as 1-7/2 or fri-sun.
// Cron allows 7 for Sunday, but the parser does not. What is malformed is left for the parser to report.
func withSundayAsZero(item string) string {
	days, stepText, stepped := strings.Cut(strings.ToLower(item), "/")
	from, to, _ := strings.Cut(days, "-")
	step, err := strconv.Atoi(stepText)
	if !stepped {
		step = 1
	} else if err != nil || step < 1 {
		return item
	}
	first, err := strconv.Atoi(from)
	if err != nil {
		first = slices.Index(weekdays, from)
	}
	switch endsOnSunday := to == "7" || to == "sun" && first > 0; {
	case days == "7" || first == 7 && endsOnSunday:
		return "0"
	case !endsOnSunday || first < 0 || first > 7:
		return item
	case (7-first)%step == 0:
		return fmt.Sprintf("%d-6/%d,0", first, step)
	}
	return fmt.Sprintf("%d-6/%d", first, step)
}

// Next returns the first tick after a time, or zero if there is none. A time of day that daylight saving repeats fires
// once. One that it skips fires after the gap: 02:30 becomes 03:30.
func (s Schedule) Next(after time.Time) (next time.Time) {
	after = after.In(s.zone)
	if s.hourly {
		return s.ticks.Next(after)
	}
	// Just after a gap, the times within it are still to come.
	_, offset := after.Zone()
	_, yesterday := after.Add(-24 * time.Hour).Zone()
	start := reading(after, time.UTC).Add(-time.Duration(max(0, offset-yesterday)) * time.Second)
	// A skipped time can end up behind one that reads later, so the search goes on until it has passed the best so far.
	for wall := s.ticks.Next(start); !wall.IsZero() && (next.IsZero() || wall.Before(reading(next, time.UTC))); wall = s.ticks.Next(wall) {
		if tick := s.instant(wall); tick.After(after) && (next.IsZero() || tick.Before(next)) {
			next = tick
		}
	}
	return next
}

// instant returns the time at which the zone's clocks show wall, or would have if they had not been put forward.
func (s Schedule) instant(wall time.Time) time.Time {
	t := reading(wall, s.zone)
	// For a skipped time, Go may answer with one before the gap.
	return t.Add(max(0, wall.Sub(reading(t, time.UTC))))
}

// reading returns the time in zone that has the same wall-clock reading as t.
func reading(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

// Latest returns the last tick that is not after now, starting from a tick that is due.
func (s Schedule) Latest(due, now time.Time) time.Time {
	for next := s.Next(due); !next.IsZero() && !next.After(now); next = s.Next(due) {
		due = next
	}
	return due
}
