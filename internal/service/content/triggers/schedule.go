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
	// hourly follows elapsed time through a change of the clocks.
	hourly bool
}

// ParseSchedule takes an empty timezone as UTC.
func ParseSchedule(expression, timezone string) (s Schedule, err error) {
	fields := strings.Fields(expression)
	if len(fields) != 5 || strings.Contains(expression, "=") {
		return s, errors.New(`cron needs five fields, as in "0 9 * * 1-5"`)
	}
	if s.zone, err = time.LoadLocation(timezone); err != nil || timezone == "Local" {
		return s, fmt.Errorf("the timezone %.100q is not known; give one such as Europe/Berlin", timezone)
	}
	// The parser lacks the 7 that cron takes for Sunday.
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

// Next is zero if no tick follows. A time of day that the clocks skip or repeat still comes once.
func (s Schedule) Next(after time.Time) time.Time {
	if s.hourly {
		return s.ticks.Next(after.In(s.zone))
	}
	for wall := reading(after.In(s.zone), time.UTC); ; {
		if wall = s.ticks.Next(wall); wall.IsZero() {
			return wall
		}
		if tick := reading(wall, s.zone); tick.After(after) {
			return tick
		}
	}
}

// reading is the time at which a clock in the zone shows what t's does.
func reading(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

// Latest gives the last tick up to now, from one that is due.
func (s Schedule) Latest(due, now time.Time) time.Time {
	for next := s.Next(due); !next.IsZero() && !next.After(now); next = s.Next(due) {
		due = next
	}
	return due
}
