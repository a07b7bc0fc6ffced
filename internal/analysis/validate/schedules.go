package validate

import (
	"github.com/archmax/archmax/internal/base/schedule"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// checkSchedules finds the schedules that a server would never fire.
func (c *checker) checkSchedules() {
	for _, trigger := range c.w.Triggers {
		if trigger.Type() != workflow.ScheduleTrigger {
			continue
		}
		report := func(key string, err error) {
			if err != nil {
				c.doc.Field(c.w.State(trigger.State), "triggers", trigger.ID, key).Errorf("trigger.schedule", "The schedule %s cannot run: %v.", quote(trigger.ID), err)
			}
		}
		_, err := schedule.Parse(trigger.HostText("cron"), "")
		report("cron", err)
		_, err = schedule.Zone(trigger.HostText("timezone"))
		report("timezone", err)
	}
}
