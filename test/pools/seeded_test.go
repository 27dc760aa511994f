package pools

import (
	"flag"
	"fmt"
	"testing"

	"github.com/kube-headroom/kube-headroom/test/scenario"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first case's seed")
	caseCount = flag.Uint64("cases", 45, "how many seeded cases to run")
)

// TestSeeded gives drawn cases an autoscaler. One that needs a node must hang until the promised nodes
// come, and then finish. One that is blocked must hang though its pool grows as far as it can.
func TestSeeded(t *testing.T) {
	t.Parallel()
	const batch = 45
	tally := scenario.NewTally("Predicted", "Finished", "Hung")
	for first, end := *firstSeed, *firstSeed+*caseCount; first < end; first += batch {
		t.Run(fmt.Sprint("from ", first), func(t *testing.T) {
			var cases []*managed
			for seed := first; seed < min(first+batch, end); seed++ {
				cases = append(cases, manage(scenario.Generate(seed), []scaler{groups, karpenter, declared}[seed%3], []int{1, 2, 1, 0}[seed/3%4]))
			}
			playSeeded(start(t, cases), cases, tally)
		})
	}
	t.Log(tally)
	if *caseCount >= batch && tally.Sum("needs_node, "+string(groups), "needs_node, "+string(karpenter), "needs_node, "+string(declared)) == 0 {
		t.Error("no case needed a node")
	}
}

func playSeeded(s *stage, cases []*managed, tally *scenario.Tally) {
	exporter := s.Serve(s.t, s.flags...)
	metrics := exporter.Scrape(s.t)
	exporter.Kill()
	states, promised := map[*scenario.Case]string{}, map[*managed][]promise{}
	for _, m := range cases {
		if states[m.Case], _ = s.verdictOf(metrics, m); states[m.Case] == "needs_node" {
			promised[m] = s.promisesFor(m)
		}
	}
	s.Play(func(c *scenario.Case) {
		if states[c] == "needs_node" || states[c] == "blocked" {
			s.Restart(c.Workload)
		}
	})
	for _, m := range cases {
		switch states[m.Case] {
		case "needs_node":
			tally.Add("needs_node, before its nodes came", s.Finished(m.Workload))
			s.keep(m, promised[m])
		case "blocked":
			s.growFully(m)
		}
	}
	s.Settle()
	for _, m := range cases {
		state, outcome := states[m.Case], s.Outcome(m.Case)
		if state == "needs_node" || state == "blocked" {
			tally.Add(state+", "+string(m.scaler), outcome.Finished)
			if outcome.Finished != (state == "needs_node") {
				s.t.Errorf("%s under %s with room %d, promised %+v; really %v\n  %v", state, m.scaler, m.room, promised[m], outcome, m)
			}
		}
	}
}
