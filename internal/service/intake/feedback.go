package intake

import (
	"context"

	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/sessions"
)

const maxFeedbackCharacters = 4000

// A Rating is feedback as its author gives it.
type Rating struct {
	Score   float64 `json:"score" minimum:"0" maximum:"1" doc:"From 0 for bad to 1 for good."`
	Comment string  `json:"comment,omitempty" doc:"Up to 4,000 characters."`
}

// Rate stores the caller's feedback on a session, in place of any that they gave before.
func (s *Service) Rate(ctx context.Context, ref *content.EnvironmentRef, name string, in Rating) (sessions.Feedback, error) {
	comment, err := names.Text("comment", in.Comment, maxFeedbackCharacters)
	given := sessions.Feedback{Author: ref.Agent.Caller.Email, Score: in.Score, Comment: comment, At: s.DB.Now()}
	if err != nil {
		return given, err
	}
	_, err = s.onSession(ctx, ref, name, func(env *content.EnvironmentTx, row *sessions.Row) (sessions.Receipt, error) {
		return sessions.Receipt{}, row.SaveFeedback(env.Tx, given)
	})
	return given, err
}
