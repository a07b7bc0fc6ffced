package validate

import "testing"

func TestSchedulesThatCannotRun(t *testing.T) {
	trigger := func(keys, want string) example { return example{a: "triggers: { t: { " + keys + " } }", want: want} }
	const cron, zone = "E trigger.schedule ~.triggers.t.cron", "E trigger.schedule ~.triggers.t.timezone"
	runExamples(t, []example{
		trigger("type: schedule, cron: '@daily', timezone: Asia/Tokyo", ""),
		trigger("type: Schedule, cron: 0 0 9 * * *", cron),
		trigger("type: schedule", cron),
		trigger("type: schedule, cron: 0 0 31 4 *, timezone: Berlin", cron+", "+zone),
		trigger("type: quartz, cron: 0 0 9 * * *", ""),
	})
}
