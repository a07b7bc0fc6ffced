package notifications

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/service/names"
)

// checkChange refuses a change that could not work, and brings its values into their stored form.
func (s *Service) checkChange(name string, in *ChannelChange) (err error) {
	if err := names.CheckSlug("channel", name); err != nil {
		return err
	}
	in.URL = strings.TrimSpace(in.URL)
	_, badURL := egress.Origin(in.URL)
	switch {
	case name == decisionWebhook && in.Kind != KindWebhook:
		return problem.Invalid("input.invalid", "The name %s is only for a webhook.", name)
	case in.Kind != KindEmail && (len(in.To) > 0 || in.Approvers):
		return problem.Invalid("input.invalid", "Only a channel of the kind email has recipients.")
	case in.Kind == KindEmail && (in.URL != "" || len(in.To) == 0 && !in.Approvers):
		return problem.Invalid("input.invalid", "An e-mail channel needs addresses or the approvers as its recipients, and has no URL.")
	case in.Kind == KindEmail && s.Mail == nil:
		return problem.Conflict("mail.not_set", "%s", noMailServer)
	case in.URL != "" && badURL != nil:
		return errBadURL
	}
	for i, typed := range in.To {
		if in.To[i], err = names.Email(typed); err != nil {
			return problem.Invalid("email.invalid", "%.100q is not an e-mail address, such as name@example.com.", typed)
		}
	}
	in.To = lists.SortedSet(in.To)
	possible := eventTypes
	if in.Kind == KindEmail && len(in.To) == 0 {
		possible = []string{DecisionRequested}
	}
	for _, eventType := range in.Events {
		if !slices.Contains(eventTypes, eventType) {
			return problem.Invalid("input.invalid", "There is no event %.100q. The events are %s.", eventType, lists.Enumerate(eventTypes))
		} else if !slices.Contains(possible, eventType) {
			return problem.Invalid("input.invalid", "Approvers are told only of decisions. Give an address to send %s to.", eventType)
		}
	}
	in.Events = lists.Filter(possible, func(eventType string) bool { return len(in.Events) == 0 || slices.Contains(in.Events, eventType) })
	return nil
}

var errBadURL = problem.Invalid("input.invalid", "A webhook's URL starts with https:// or http://, and holds no user or password.")
