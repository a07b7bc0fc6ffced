package publishing

import (
	"math"
	"math/rand/v2"
	"testing"
)

// rolledBack plays a rollout to a tenth of the sessions, and judges it after every bad one, which is when it can turn worse.
func rolledBack(dice *rand.Rand, sessions int, oldShare, newShare float64) bool {
	var sides [2]tally
	for range sessions {
		side, share := &sides[0], oldShare
		if dice.IntN(10) == 0 {
			side, share = &sides[1], newShare
		}
		if side.sessions++; dice.Float64() < share {
			if side.bad++; verdictOn(sides[1], sides[0]) == worse {
				return true
			}
		}
	}
	return false
}

func TestAnEquallyGoodVersionIsRolledBackInUnderOnePercentOfRollouts(t *testing.T) {
	const rollouts = 1000
	for _, share := range []float64{0.01, 0.05, 0.3} {
		dice, alarms := rand.New(rand.NewPCG(1, 2)), 0
		for range rollouts {
			if rolledBack(dice, 3000, share, share) {
				alarms++
			}
		}
		if t.Logf("%d of %d with %.0f%% bad", alarms, rollouts, 100*share); alarms >= rollouts/100 {
			t.Fail()
		}
	}
}

func TestAVersionThatFailsAFifthIsCaught(t *testing.T) {
	dice, caught := rand.New(rand.NewPCG(3, 4)), 0
	for range 200 {
		if rolledBack(dice, 1500, 0.02, 0.2) {
			caught++
		}
	}
	if t.Logf("%d of 200", caught); caught < 196 {
		t.Fail()
	}
}

// Newcombe (1998) gives this interval for 15 of 148.
func TestTheIntervalIsWilsons(t *testing.T) {
	if low, high := (tally{148, 15}).interval(); math.Abs(low-0.0624) > 1e-4 || math.Abs(high-0.1605) > 1e-4 {
		t.Errorf("got %v to %v", low, high)
	}
}
