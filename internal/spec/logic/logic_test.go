package logic

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/workflow"
	"github.com/archmax/archmax/internal/testenv/conditions"
)

func compile(t testing.TB, sources ...string) (all workflow.Conditions) {
	t.Helper()
	for _, source := range sources {
		compiled, err := expr.Compile(source, expr.BoolType, expr.Args, expr.Vars, expr.Facts, expr.Now)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		all = append(all, workflow.Condition{That: compiled})
	}
	return all
}

func TestWhatFollowsFromAConditionThatHolds(t *testing.T) {
	for _, c := range []struct {
		known, wanted string
		// example is "follows" if the wanted condition does.
		example string
	}{
		{"args.n <= 50", "args.n <= 100", "follows"},
		{"args.n <= 500", "args.n <= 100", "args.n = 500"},
		{"args.n < 100.5", "args.n <= 100", "args.n = 100.25"},
		{"true", "args.n <= 100", "args.n = 101"},
		{"100 >= args.n", "!(args.n > 100.0)", "follows"},
		{"args.n < 9007199254740993", "args.n <= 9007199254740992", "args.n = 9007199254740992.5"},
		{"args.n >= -5 && args.n <= -5", "args.n == -5", "follows"},
		{"args.n == 5", "args.n in [5, 6]", "follows"},
		{"args.n in [5, 6]", "args.n < 7 && args.n != 4", "follows"},
		{"args.c in ['EUR', 'USD']", `args.c == "EUR"`, `args.c = "USD"`},
		{"true", "args.c in ['EUR', 'USD']", `args.c = "other"`},
		{"args.n != 5", "args.n < 5 || args.n > 5", "args.n = null"},
		{"true", "args.n < 5 || args.n >= 5", "args.n missing"},
		{"args.ok == true", "args.ok", "follows"},
		{"args.ok != true", "!args.ok", "args.ok = null"},
		{"args.n < facts.order.total", "facts.order.total >= args.n", "follows"},
		{"args.n == facts.order.total", "args.n <= facts.order.total", ""}, // both may be null
		{"args.to.endsWith('@a.example') && args.n > 0", `args.to.endsWith( "@a.example" )`, "follows"},
		{"args.to.endsWith('a b')", "args.to.endsWith('a  b')", ""},
		{"args.n * 0.1 < 1", "args.n * 0.100000000000001 < 1", ""},
		{"args.n * 2 <= 100", "args.n <= 100", ""},
		{"args.n <= vars.most", "args.n <= 100", "args.n = 101"},
		{"args.n <= vars.most && vars.most <= 100", "args.n <= 100", ""},
		{"now - timestamp(args.at) < duration('48h')", "now - timestamp(args.at) < duration('720h')", "follows"},
		{"now < timestamp('2030-01-01T01:00:00+02:00')", "now < timestamp('2030-01-01T00:00:00Z')", "follows"},
	} {
		var p Prover
		known, missed, got := p.Hold(compile(t, c.known), ""), Not(p.Hold(compile(t, c.wanted), "")), "follows"
		if p.Possible(known, missed) {
			got, _ = p.Example(missed, known)
		}
		if got != c.example {
			t.Errorf("from %s to %s: got %q, want %q", c.known, c.wanted, got, c.example)
		}
	}
}

func TestOnlyArgumentsAreTheSameInASubWorkflow(t *testing.T) {
	for source, shared := range map[string]bool{"args.n < 5": true, "vars.n < 5": false, "args.n < facts.n": false, "size(facts.all) > 0": false} {
		var p Prover
		if differs := p.Possible(p.Hold(compile(t, source), "child"), Not(p.Hold(compile(t, source), "parent"))); differs == shared {
			t.Errorf("%s may differ: %v", source, differs)
		}
	}
}

func TestOnlyAFactThatIsSetOnceStillHoldsLater(t *testing.T) {
	w := &workflow.Workflow{Facts: []*workflow.Fact{{Name: "user", Once: true}, {Name: "order"}, {Name: "seen", Once: true, Key: compile(t, "args.id")[0].That}}}
	for source, lasts := range map[string]bool{
		"facts.user.tier in ['gold']": true, "has(facts.user)": true, "!facts.user.banned || facts.user.age > 17": true,
		"!has(facts.user)": false, "has(facts.user) == false": false, "facts.order.total < 5": false, "vars.n < 5": false,
		"!('a' in facts.seen)": false, "facts.user.age > vars.n": false, "facts.user.vip || vars.n < 5": false,
	} {
		var p Prover
		if got := !p.Possible(p.StillHold(compile(t, source), w), Not(p.Hold(compile(t, source), ""))); got != lasts {
			t.Errorf("%s lasts: %v", source, got)
		}
	}
}

// Whatever the real evaluator makes of some conditions for one call must be possible.
func TestWhatHappensIsNeverCalledImpossible(t *testing.T) {
	impossible := 0
	for seed := range uint64(400) {
		d := conditions.Dice{Rand: rand.New(rand.NewPCG(seed, 0))}
		var p Prover
		all := compile(t, d.Condition(), d.Condition(), d.Condition())
		claimOf := func(outcomes [3]int) (claims []Claim) {
			for i, outcome := range outcomes {
				holds, applies := p.Hold(all[i:i+1], ""), p.Apply(all[i:i+1], "")
				claims = append(claims, []Claim{holds, Not(applies), All(applies, Not(holds))}[outcome])
			}
			return claims
		}
		seen := map[[3]int]bool{}
		for range 60 {
			env := &expr.Env{Args: d.Values(), Vars: expr.Map(d.Values())}
			var outcomes [3]int
			for i, condition := range all {
				if holds, err := env.Bool(condition.That); err != nil {
					outcomes[i] = 2
				} else if !holds {
					outcomes[i] = 1
				}
			}
			if !seen[outcomes] && !p.Possible(claimOf(outcomes)...) {
				values, _ := json.Marshal([]any{env.Args, env.Vars})
				t.Fatalf("seed %d: %q come out as %v for %s", seed, all.Sources(), outcomes, values)
			}
			seen[outcomes] = true
		}
		if !p.Possible(claimOf([3]int{d.IntN(3), d.IntN(3), d.IntN(3)})...) {
			impossible++
		}
	}
	if impossible < 80 {
		t.Errorf("only %d claims are impossible", impossible)
	}
}

// pigeonholes says that each of n+1 things is in one of n places, and no two in the same. That is impossible, and slow to show.
func pigeonholes(n int) (sources []string) {
	for thing := range n + 1 {
		var places []string
		for place := range n {
			places = append(places, fmt.Sprintf("args.t%d == %d", thing, place))
			for other := range thing {
				sources = append(sources, fmt.Sprintf("args.t%d != %d || args.t%d != %d", thing, place, other, place))
			}
		}
		sources = append(sources, strings.Join(places, " || "))
	}
	return sources
}

func TestAClaimThatIsTooHardIsCalledPossible(t *testing.T) {
	var p Prover
	if p.Possible(p.Hold(compile(t, pigeonholes(3)...), "")) {
		t.Error("four things fit into three places")
	}
	hard := p.Hold(compile(t, pigeonholes(9)...), "")
	if !p.Possible(hard) || p.Steps > 2*maxSteps {
		t.Errorf("it went on for %d steps", p.Steps)
	}
	if example, tooHard := p.Example(hard, All()); example != "" || !tooHard {
		t.Errorf("the example is %q", example)
	}
}

func BenchmarkPossible(b *testing.B) {
	for name, sources := range map[string][]string{
		"usual":     {"args.n > 0 && args.n <= facts.total", "args.c in ['EUR', 'USD']", "facts.status == 'open'", "!(args.n > 0)"},
		"the limit": pigeonholes(9),
	} {
		b.Run(name, func(b *testing.B) {
			var p Prover
			claim := p.Hold(compile(b, sources...), "")
			for b.Loop() {
				p.Possible(claim)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(p.Steps), "ns/step")
		})
	}
}
