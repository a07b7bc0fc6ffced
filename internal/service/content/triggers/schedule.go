package triggers

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // the binary may run where there is no zone database

	"github.com/robfig/cron/v3"
)

// A Schedule is five cron fields in a time zone.
type Schedule struct {
	ticks cron.Schedule
	zone  *time.Location
	// hourly is true if the schedule fires in every hour. It then follows elapsed time when daylight saving starts or ends.
	hourly bool
}

// ParseSchedule parses a cron expression. An empty timezone means UTC.
func ParseSchedule(expression, timezone string) (s Schedule, err error) {
	fields := strings.Fields(expression)
	if len(fields) != 5 || strings.Contains(expression, "=") {
		return s, errors.New(`cron needs five fields, as in "0 9 * * 1-5"`)
	}
	s.zone, err = time.LoadLocation(timezone)
	if err != nil || timezone == "Local" {
		return s, fmt.Errorf("the timezone %.100q is not known; give one such as Europe/Berlin", timezone)
	}
	// Cron allows 7 for Sunday, but the parser does not.
	days := strings.Split(fields[4], ",")
	for i, day := range days {
		if from, ranged := strings.CutSuffix(day, "-7"); ranged {
			days[i] = from + "-6,0"
		} else if day == "7" {
			days[i] = "0"
		}
	}
	if s.ticks, err = cron.ParseStandard(strings.Join(append(fields[:4:4], strings.Join(days, ",")), " ")); err != nil {
		return s, fmt.Errorf("cron does not parse: %.200s", err.Error())
	}
	s.hourly = fields[1] == "*"
	return s, nil
}

// Next returns the first tick after a time, or zero if there is none. A time of day that daylight saving skips or
// repeats still fires once.
func (s Schedule) Next(after time.Time) time.Time {
	if s.hourly {
		return s.ticks.Next(after.In(s.zone))
	}
	for wall := reading(after.In(s.zone), time.UTC); ; {
		wall = s.ticks.Next(wall)
		if wall.IsZero() {
			return wall
		}
		if tick := reading(wall, s.zone); tick.After(after) {
			return tick
		}
	}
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
