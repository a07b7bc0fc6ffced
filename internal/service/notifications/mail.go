package notifications

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/mail"
	"github.com/archmax/archmax/internal/service/identity/access"
)

const noMailServer = "This server sends no mail. Whoever runs it can set that up with --smtp-url and --smtp-from."

func (s *Service) sendMail(ctx context.Context, n Notification, m message) reply {
	if s.Mail == nil {
		return reply{text: noMailServer}
	}
	switch err := s.Mail.Send(ctx, mail.Message{ID: n.ID, To: n.Recipient, Subject: m.title, Text: mailText(m)}); {
	case err == nil:
		return reply{outcome: delivered, text: "The mail server accepted it."}
	case errors.Is(err, mail.ErrRejected):
		return reply{outcome: rejected, text: mailFailure(err)}
	default:
		return reply{text: mailFailure(err)}
	}
}

func mailFailure(err error) string { return problem.Sentence(errors.New(errorText(err))) }

// mailText quotes or indents what a model or a user may have written, so that none of it can pose as the link.
func mailText(m message) string {
	paragraphs := []string{m.title}
	if m.quote != "" {
		paragraphs = append(paragraphs, quoted(m.quote))
	}
	if len(m.values) > 0 {
		paragraphs = append(paragraphs, "    "+strings.Join(m.values, "\n    "))
	}
	if len(m.facts) > 0 {
		paragraphs = append(paragraphs, strings.Join(m.facts, "\n"))
	}
	for _, l := range m.links {
		paragraphs = append(paragraphs, l.label+":\n"+l.url)
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

// MailInvitation sends a new invitation's link to its address, if the server sends mail, and notes in it how that went.
// There is only one attempt, since the link is not stored.
func (s *Service) MailInvitation(ctx context.Context, invitation *access.Invitation, inviter string) {
	if s.Mail == nil {
		return
	}
	organization := oneLine(invitation.Organization)
	err := s.Mail.Send(ctx, mail.Message{
		ID: invitation.ID, To: invitation.Email, Subject: "Join " + organization + " on archmax",
		Text: fmt.Sprintf("%s invites you to join %s on archmax.\n\nThis link works once, until %s:\n%s\n", inviter, organization,
			invitation.ExpiresAt.UTC().Format(timeLayout), invitation.URL),
	})
	if invitation.Mailed = err == nil; err != nil {
		invitation.MailError = mailFailure(err)
	}
}
