package schedule

import (
	"strings"
	"testing"
	"time"
)

func TestTicks(t *testing.T) {
	for _, c := range []struct{ about, cron, zone, from, want string }{
		{"Sunday as 7", "0 9 * * 6-7", "", "2026-01-01T00:00", "01-03T09:00 01-04T09:00 01-10T09:00"},
		{"a time that the clocks skip", "30 2 * * *", "Europe/Berlin", "2026-03-28T00:00", "03-28T01:30 03-29T01:30 03-30T00:30"},
		{"the same, west of UTC", "30 2 * * *", "America/New_York", "2026-03-07T00:00", "03-07T07:30 03-08T07:30 03-09T06:30"},
		{"a skipped midnight", "@daily", "America/Santiago", "2026-09-05T00:00", "09-05T04:00 09-06T04:00 09-07T03:00"},
		{"two skipped times", "10,45 2 * * *", "America/New_York", "2026-03-08T00:00", "03-08T07:10 03-08T07:45 03-09T06:10"},
		{"a skipped time that lands on another", "30 2,3 * * *", "Europe/Berlin", "2026-03-29T00:00", "03-29T01:30 03-30T00:30 03-30T01:30"},
		{"a gap of half an hour", "20,40 2 * * *", "Australia/Lord_Howe", "2026-10-03T12:00", "10-03T15:40 10-03T15:50 10-04T15:20"},
		{"a step that reaches Sunday", "0 9 * * 1-7/2", "", "2026-01-01T00:00", "01-02T09:00 01-04T09:00 01-05T09:00"},
		{"a step that misses it", "0 9 * * 2-7/2", "", "2026-01-01T00:00", "01-01T09:00 01-03T09:00 01-06T09:00"},
		{"names that end on Sunday", "0 9 * * SAT-SUN", "", "2026-01-01T00:00", "01-03T09:00 01-04T09:00 01-10T09:00"},
		{"Sunday alone", "0 9 * * 7-7", "", "2026-01-01T00:00", "01-04T09:00 01-11T09:00 01-18T09:00"},
		{"a shorthand in capitals", "@HOURLY", "", "2026-01-01T00:00", "01-01T01:00 01-01T02:00 01-01T03:00"},
		{"a leap day", "0 0 29 2 *", "", "2026-01-01T00:00", "02-29T00:00 02-29T00:00 02-29T00:00"},
		{"a time that they repeat", "30 2 * * *", "Europe/Berlin", "2026-10-24T00:00", "10-24T00:30 10-25T01:30 10-26T01:30"},
		{"the same, west of UTC", "30 1 * * *", "America/New_York", "2026-10-31T00:00", "10-31T05:30 11-01T05:30 11-02T06:30"},
		{"every hour, through the change", "0 * * * *", "Europe/Berlin", "2026-10-24T23:30", "10-25T00:00 10-25T01:00 10-25T02:00"},
	} {
		schedule, err := Parse(c.cron, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		at, _ := time.Parse("2006-01-02T15:04", c.from)
		var got []string
		for range 3 {
			at = schedule.Next(at)
			got = append(got, at.UTC().Format("01-02T15:04"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v", c.about, got)
		}
	}
}

func TestWhatCannotRunIsRefused(t *testing.T) {
	for _, c := range []struct{ cron, zone, want string }{
		{"", "", "five fields"},
		{"0 0 9 * * *", "", "five fields"},
		{"@every 5m", "", "five fields"},
		{"60 * * * *", "", "does not parse"},
		{"0 9 * * 8", "", "does not parse"},
		{"0 9 * * 1-7/0", "", "does not parse"},
		{"0 0 30 2 *", "", "never comes"},
		{", * * * *", "", "never comes"},
		{"@daily", "Europe/Bern", "not known"},
		{"@daily", "Local", "not known"},
	} {
		if _, err := Parse(c.cron, c.zone); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: got %v, want %q", c.cron, c.zone, err, c.want)
		}
	}
}

func FuzzSchedule(f *testing.F) {
	for _, cron := range []string{"*/5 1-7 * * mon", "0 0 31 2 *", "@daily", "TZ=UTC * * * *"} {
		f.Add(cron)
	}
	f.Fuzz(func(t *testing.T, cron string) {
		from := time.Unix(1e9, 0)
		if schedule, err := Parse(cron, "Europe/Berlin"); err == nil {
			if next := schedule.Next(from); !next.IsZero() && !next.After(from) {
				t.Errorf("%q goes back to %v", cron, next)
			}
		}
	})
}
