package publishing

import "math"

// A tally is the sessions of one side that have an outcome to judge by, and how many of them went badly.
type tally struct{ sessions, bad float64 }

func (t tally) share() float64 { return t.bad / max(t.sessions, 1) }

// interval is Wilson's 95% interval for the share.
func (t tally) interval() (low, high float64) {
	const z = 1.959964
	if t.sessions == 0 {
		return 0, 1
	}
	middle := (t.bad + z*z/2) / (t.sessions + z*z)
	reach := z * math.Sqrt(t.bad*(1-t.share())+z*z/4) / (t.sessions + z*z)
	return max(middle-reach, 0), min(middle+reach, 1)
}

// enoughEvidence makes a false alarm less likely than one in a hundred.
const enoughEvidence = 100

// clearlyDiffer reports whether two sides have different shares of bad sessions.
//
// A rollout is judged again and again, and an ordinary test would then raise a false alarm sooner or later. This one
// divides the likelihood of the sessions under two shares, averaged over all that those could be, by that under
// the one share which fits best. If the sides are equally good, that ratio is at most a martingale with the mean 1.
// So by Ville's inequality the chance that it ever reaches 100 is below 1%, however often it is looked at.
func clearlyDiffer(a, b tally) bool {
	both := tally{a.sessions + b.sessions, a.bad + b.bad}
	return a.logAverageLikelihood()+b.logAverageLikelihood()-both.logBestLikelihood() >= math.Log(enoughEvidence)
}

// logAverageLikelihood averages over Jeffreys' prior.
func (t tally) logAverageLikelihood() float64 {
	logGamma := func(x float64) float64 {
		log, _ := math.Lgamma(x)
		return log
	}
	return logGamma(t.bad+0.5) + logGamma(t.sessions-t.bad+0.5) - logGamma(t.sessions+1) - math.Log(math.Pi)
}

func (t tally) logBestLikelihood() float64 {
	if t.bad == 0 || t.bad == t.sessions {
		return 0
	}
	return t.bad*math.Log(t.share()) + (t.sessions-t.bad)*math.Log(1-t.share())
}
