package runner

import (
	"context"
	"errors"
	"fmt"
	"testing"
)

// flood asks for places until the owner has to wait, and returns how many it got.
func flood(s *shares, o owner) (got int) {
	for ; s.hasRoom(o); got++ {
		s.count(o, 1)
	}
	return got
}

func TestABusyOwnerLeavesRoomForTheNext(t *testing.T) {
	t.Parallel()
	s := newShares()
	if got := flood(s, owner{"a", "chat", "noisy"}); got != 456 {
		t.Errorf("a tenant got %d places", got)
	}
	if got := flood(newShares(), owner{"a", "chat", ""}); got != 2048 {
		t.Errorf("an agent got %d places", got)
	}
	for tenant := range 1000 {
		if flood(s, owner{"a", "chat", fmt.Sprint(tenant)}) == 0 {
			t.Fatalf("tenant %d got no place", tenant)
		}
	}
	for agent := range 10_000 {
		if flood(s, owner{"a", fmt.Sprint(agent), ""}) == 0 && agent < 100 {
			t.Fatalf("agent %d got no place", agent)
		}
	}
	if got := flood(s, owner{"b", "other", ""}); got < 256 {
		t.Errorf("beside an organization with many agents, another got %d places", got)
	}
}

func TestAFreedPlaceGoesToWhoeverHoldsLeast(t *testing.T) {
	t.Parallel()
	s := newShares()
	s.size, s.waitingRoom = 4, 6
	large, small := owner{"a", "large", ""}, owner{"b", "small", ""}
	for _, o := range []owner{large, large, {"c", "one", ""}, {"d", "one", ""}} {
		s.count(o, 1)
	}
	var turns []chan struct{}
	for _, o := range []owner{large, large, large, small} {
		turn, err := s.join(o)
		if turn == nil {
			t.Fatalf("%v did not wait: %v", o, err)
		}
		turns = append(turns, turn)
	}
	if _, err := s.join(large); !errors.Is(err, errCrowded) {
		t.Errorf("one owner can fill the waiting room: %v", err)
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.take(gone, small); !errors.Is(err, context.Canceled) || s.waiting != 4 {
		t.Errorf("%d wait after one has left: %v", s.waiting, err)
	}
	s.leave(large)
	<-turns[3]
	s.leave(large)
	if <-turns[0]; s.waiting != 2 || s.running != 4 {
		t.Errorf("%d run and %d wait", s.running, s.waiting)
	}
}
