package runner

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/sessions"
)

const (
	// placePatience is how long a session waits for a place here before it is offered to the other nodes.
	placePatience = 10 * time.Second
	// crowdedWait is about how long a session that could not even wait here is put off.
	crowdedWait = 10 * time.Second
	// retryEvery is how often a session is taken up again while the database fails.
	retryEvery = 500 * time.Millisecond
)

// Wake does a wake job: it works through the session's inbox. ctx ends when the node begins to stop.
func (s *Service) Wake(ctx context.Context, wake sessions.Wake) (err error) {
	for again := true; again && err == nil && s.runs.begin(wake.SessionID); {
		err = s.runInTurn(ctx, wake)
		again = s.runs.end(wake.SessionID)
	}
	return err
}

func (s *Service) runInTurn(ctx context.Context, wake sessions.Wake) error {
	if err := s.takePlace(ctx, ownerOf(wake)); err != nil {
		return err
	}
	defer s.shares.leave(ownerOf(wake))
	// The job is not failed, since storing that would need the database too.
	for failing := false; ctx.Err() == nil; failing = true {
		s.runs.claiming(wake.SessionID)
		err := s.runSession(s.runs.life, wake.SessionID)
		if !s.isFailure(err) {
			return nil
		}
		if !failing {
			s.noteFailure(wake.SessionID, err)
		}
		select {
		case <-time.After(retryEvery):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// takePlace waits for the owner's turn on this node. Its error is what the job is to return.
func (s *Service) takePlace(ctx context.Context, o owner) error {
	if s.Node.HasPeers() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, placePatience)
		defer cancel()
	}
	switch err := s.shares.take(ctx, o); {
	case errors.Is(err, errCrowded):
		return jobs.Later(crowdedWait/2 + rand.N(crowdedWait)) //nolint:gosec // only to spread them
	case err != nil:
		return jobs.Later(retryEvery) // by when every node has looked for jobs
	}
	return nil
}
