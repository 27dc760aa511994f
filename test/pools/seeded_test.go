package pools

import (
	"cmp"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/kube-headroom/kube-headroom/test/scenario"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first case's seed")
	caseCount = flag.Uint64("cases", 45, "how many seeded cases to run")
)

// TestSeeded gives drawn cases an autoscaler. One that needs a node must finish with the promised nodes,
// and without them only if it is at risk in a fixed pool. One that is blocked must hang though its pool grows as far as it can.
func TestSeeded(t *testing.T) {
	t.Parallel()
	const batch = 45
	tally := scenario.NewTally("Predicted", "Finished", "Hung")
	for first, end := *firstSeed, *firstSeed+*caseCount; first < end; first += batch {
		t.Run(fmt.Sprint("from ", first), func(t *testing.T) {
			var cases []*managed
			for seed := first; seed < min(first+batch, end); seed++ {
				cases = append(cases, manage(likelyToHang(seed), []scaler{groups, karpenter, declared}[seed%3], []int{1, 2, 1, 0}[seed/3%4]))
			}
			playSeeded(start(t, cases), cases, tally)
		})
	}
	t.Log(tally)
	if *caseCount >= batch && tally.Sum("needs_node, "+string(groups), "needs_node, "+string(karpenter), "needs_node, "+string(declared)) == 0 {
		t.Error("no case needed a node")
	}
}

// likelyToHang mostly returns a Deployment that cannot roll without surging, as few others ever need a node.
func likelyToHang(seed uint64) *scenario.Case {
	c := scenario.Generate(seed)
	if w := c.Workload; w.Kind == scenario.Deployment && seed%5 != 0 {
		w.Recreate, w.Surge, w.Unavailable = false, cmp.Or(strings.TrimPrefix(w.Surge, "0"), "1"), "0"
		c.Traits = append(c.Traits, fmt.Sprint("changed to ", w))
	}
	return c
}

func playSeeded(s *stage, cases []*managed, tally *scenario.Tally) {
	exporter := s.Serve(s.t, s.flags...)
	metrics := exporter.Scrape(s.t)
	exporter.Kill()
	var allFixed []string
	for _, m := range cases {
		allFixed = append(allFixed, "--pool.fixed="+m.Name)
	}
	exporter = s.Serve(s.t, allFixed...)
	ungrown := exporter.Scrape(s.t)
	exporter.Kill()
	dump := s.Dump()
	states, promised := map[*scenario.Case]string{}, map[*managed][]promise{}
	for _, m := range cases {
		if states[m.Case], _ = s.verdictOf(metrics, m); states[m.Case] == "needs_node" {
			promised[m] = s.promisesFor(m)
		}
	}
	s.Play(func(c *scenario.Case) {
		// A first rollout that never ended is the one that was judged, and a restart would begin another.
		underWay := len(metrics.Select("headroom_rollout_in_progress", "namespace", c.Name)) > 0
		if !underWay && (states[c] == "needs_node" || states[c] == "blocked") {
			s.Restart(c.Workload)
		}
	})
	for _, m := range cases {
		switch states[m.Case] {
		case "needs_node":
			tally.Add("needs_node, before its nodes came", s.Finished(m.Workload))
			if state, _ := s.verdictOf(ungrown, m); s.Finished(m.Workload) && state != "at_risk" {
				s.Disagree(m.Case, dump, "-early", "needs_node, and %s in a fixed pool; really it finished with no new node", state)
			}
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
				s.Disagree(m.Case, dump, "-pool", "%s under %s with room %d, promised %v; really %v", state, m.scaler, m.room, promised[m], outcome)
			}
		}
	}
}
