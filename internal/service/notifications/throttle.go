package notifications

import (
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/archmax/archmax/internal/base/problem"
)

const (
	testBurst = 20
	testPause = time.Minute
)

// throttleTest keeps test messages from flooding a mailbox. It counts by organization, since channels and environments are easy to add.
func (s *Service) throttleTest(organizationID string) error {
	limiter, _ := s.testRates.LoadOrStore(organizationID, rate.NewLimiter(rate.Every(testPause), testBurst))
	if limiter.(*rate.Limiter).AllowN(s.DB.Now().Time, 1) {
		return nil
	}
	refusal := problem.New(http.StatusTooManyRequests, "channel.throttled", "An organization can send %d test messages at once, and then one a minute. Try again in a minute.", testBurst)
	refusal.RetryAfter = testPause
	return refusal
}
