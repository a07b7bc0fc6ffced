package triggers

import (
	"strings"
	"testing"
	"time"
)

func TestTicks(t *testing.T) {
	for _, c := range []struct{ about, cron, zone, from, want string }{
		{"Sunday as 7", "0 9 * * 6-7", "", "2026-01-01T00:00", "01-03T09:00 01-04T09:00 01-10T09:00"},
		{"a time that the clocks skip", "30 2 * * *", "Europe/Berlin", "2026-03-28T00:00", "03-28T01:30 03-29T01:30 03-30T00:30"},
		{"a time that they repeat", "30 2 * * *", "Europe/Berlin", "2026-10-24T00:00", "10-24T00:30 10-25T01:30 10-26T01:30"},
		{"the same, west of UTC", "30 1 * * *", "America/New_York", "2026-10-31T00:00", "10-31T05:30 11-01T05:30 11-02T06:30"},
		{"every hour, through the change", "0 * * * *", "Europe/Berlin", "2026-10-24T23:30", "10-25T00:00 10-25T01:00 10-25T02:00"},
	} {
		schedule, err := ParseSchedule(c.cron, c.zone)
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

func FuzzSchedule(f *testing.F) {
	for _, cron := range []string{"*/5 1-7 * * mon", "0 0 31 2 *", "@daily", "TZ=UTC * * * *"} {
		f.Add(cron)
	}
	f.Fuzz(func(t *testing.T, cron string) {
		from := time.Unix(1e9, 0)
		if schedule, err := ParseSchedule(cron, "Europe/Berlin"); err == nil {
			if next := schedule.Next(from); !next.IsZero() && !next.After(from) {
				t.Errorf("%q goes back to %v", cron, next)
			}
		}
	})
}
