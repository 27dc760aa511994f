package rollout_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	. "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	. "github.com/kube-headroom/kube-headroom/internal/rollout"
)

const mostNodes = 5

// model is a small Deployment under Kubernetes' rules, written as plainly as possible: no bounds, no
// merging of like nodes, every choice tried. It checks those short cuts; the real control plane checks the rules.
type model struct {
	nodes                        int
	cpu, zone                    [mostNodes]int
	cordoned                     [mostNodes]bool
	oldCPU, newCPU               int
	replicas, surge, unavailable int
	quota                        int    // cores; 0 for none
	apart, together              string // topology keys, or ""
	spread                       []string
	start                        state
}

// state counts the old and the new pods on each node.
type state struct{ old, placed [mostNodes]int }

func sum(counts [mostNodes]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

func (m *model) podsAround(s state, node int, key string) (pods int) {
	for other := range m.nodes {
		if other == node || key == zone && m.zone[other] == m.zone[node] {
			pods += s.old[other] + s.placed[other]
		}
	}
	return pods
}

func (m *model) fits(s state, node int) bool {
	ok := !m.cordoned[node] && s.old[node]*m.oldCPU+(s.placed[node]+1)*m.newCPU <= m.cpu[node] &&
		(m.quota == 0 || sum(s.old)*m.oldCPU+(sum(s.placed)+1)*m.newCPU <= m.quota) &&
		(m.apart == "" || m.podsAround(s, node, m.apart) == 0) &&
		(m.together == "" || m.podsAround(s, node, m.together) > 0 || sum(s.old)+sum(s.placed) == 0)
	for _, key := range m.spread {
		for other := range m.nodes {
			ok = ok && m.podsAround(s, node, key) <= m.podsAround(s, other, key)
		}
	}
	return ok
}

// removals returns the states after a batch of n victims, taken from the nodes that were most crowded before it.
func (m *model) removals(before, s state, n int) []state {
	if n == 0 {
		return []state{s}
	}
	top := 0
	for node := range m.nodes {
		if s.old[node] > 0 {
			top = max(top, before.old[node]+before.placed[node])
		}
	}
	var states []state
	for node := range m.nodes {
		if next := s; s.old[node] > 0 && before.old[node]+before.placed[node] == top {
			next.old[node]--
			states = append(states, m.removals(before, next, n-1)...)
		}
	}
	return states
}

func (m *model) moves(s state) (states []state) {
	old, placed := sum(s.old), sum(s.placed)
	for node := range m.nodes {
		if next := s; placed < min(m.replicas, m.replicas+m.surge-old) && m.fits(s, node) {
			next.placed[node]++
			states = append(states, next)
		}
	}
	floor := m.replicas - m.unavailable
	for n := max(old-floor, 1); n <= min(old, old+placed-floor); n++ {
		states = append(states, m.removals(s, s, n)...)
	}
	return states
}

func (m *model) endings() (finishes, hangs bool) {
	seen := map[state]bool{m.start: true}
	for queue := []state{m.start}; len(queue) > 0; queue = queue[1:] {
		moves := m.moves(queue[0])
		if done := sum(queue[0].old) == 0 && sum(queue[0].placed) == m.replicas; len(moves) == 0 {
			finishes, hangs = finishes || done, hangs || !done
		}
		for _, next := range moves {
			if !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return finishes, hangs
}

func randomModel(r *rand.Rand) *model {
	m := &model{nodes: 1 + r.IntN(mostNodes), replicas: 1 + r.IntN(6), oldCPU: 1 + r.IntN(3), surge: r.IntN(3)}
	m.newCPU, m.unavailable = max(m.oldCPU+r.IntN(3)-1, 1), min(r.IntN(3), m.replicas)
	if m.surge == 0 {
		m.unavailable = max(m.unavailable, 1)
	}
	keys := []string{zone, v1.LabelHostname}
	switch r.IntN(8) {
	case 0:
		m.apart = keys[r.IntN(2)]
	case 1:
		m.together = keys[r.IntN(2)]
	case 2, 3:
		m.spread = keys[r.IntN(2):][:1]
	case 4:
		m.spread = keys
	}
	for range m.replicas {
		m.start.old[r.IntN(m.nodes)]++
	}
	for node := range m.nodes {
		m.zone[node], m.cordoned[node] = r.IntN(3), r.IntN(8) == 0
		m.cpu[node] = m.start.old[node]*m.oldCPU + []int{0, 0, 1, 2, 4, 30}[r.IntN(6)]
	}
	if r.IntN(5) == 0 {
		m.quota = m.replicas*m.oldCPU + r.IntN(5)
	}
	return m
}

func (m *model) world() *World {
	w := &World{}
	d := rolling(w.Deployment("web", int32(m.replicas), fmt.Sprint(m.oldCPU)), fmt.Sprint(m.surge), fmt.Sprint(m.unavailable))
	spec := &d.Spec.Template.Spec
	if m.apart != "" {
		apart(spec, m.apart)
	}
	if m.together != "" {
		together(spec, m.together)
	}
	for _, key := range m.spread {
		spread(spec, key)
	}
	var homes []string
	for node := range m.nodes {
		name := fmt.Sprint("node", node)
		w.Node(name, fmt.Sprint(m.cpu[node]), zone, fmt.Sprint(m.zone[node])).Spec.Unschedulable = m.cordoned[node]
		homes = append(homes, times(name, int32(m.start.old[node]))...)
	}
	w.Run(d, homes...)
	spec.Containers[0] = Container("app", "cpu", fmt.Sprint(m.newCPU))
	if m.quota > 0 {
		quota(w, "cpu", fmt.Sprint(m.quota), fmt.Sprint(m.replicas*m.oldCPU))
	}
	return w
}

func TestVerdictsAgreeWithTryingEveryChoice(t *testing.T) {
	const cases = 5000
	var hung, overcautious int
	for seed := range uint64(cases) {
		m := randomModel(rand.New(rand.NewPCG(seed, 0)))
		finishes, hangs := m.endings()
		v := verdicts(m.world().Snapshot())[0]
		switch got := v.State; {
		case got == Unknown || v.Reason == fit.Volume || got == Blocked && finishes || got.Finishes() && hangs:
			t.Fatalf("seed %d: %s, but it can finish: %t, and hang: %t\n%+v", seed, got, finishes, hangs, *m)
		case got == AtRisk && finishes != hangs:
			overcautious++
		case hangs:
			hung++
		}
	}
	// Batches after the first are ranked loosely on purpose, which may cost a needless at_risk, but rarely.
	if overcautious > cases/500 || hung < cases/4 || hung > cases*3/4 {
		t.Errorf("of %d cases, %d hang and %d are needlessly at_risk", cases, hung, overcautious)
	}
}

func TestFitAgreesWithPlacingOneByOne(t *testing.T) {
	for seed := range uint64(2000) {
		m := randomModel(rand.New(rand.NewPCG(seed, 1)))
		if len(m.spread) > 1 {
			continue // the count depends on the order
		}
		s := m.start
		for node := 0; node < m.nodes && sum(s.placed) < 100; node++ {
			if m.fits(s, node) {
				s.placed[node]++
				node = -1
			}
		}
		if got := verdicts(m.world().Snapshot())[0].Fit; got != int64(sum(s.placed)) {
			t.Fatalf("seed %d: fit %d, want %d\n%+v", seed, got, sum(s.placed), *m)
		}
	}
}

func TestTheOrderOfObjectsDoesNotMatter(t *testing.T) {
	for _, full := range []bool{false, true} {
		snapshot := Large(Shape{Nodes: 48, Full: full, Seed: 7})
		describe := func() (lines []string) {
			for _, v := range verdicts(snapshot) {
				e := v.Explain()
				lines = append(lines, fmt.Sprint(v.Ref, v.State, v.Reason, v.Fit, v.Pool, e.Cause, e.Refusals, len(e.Fixes), fixOf(v, LowerRequest), fixOf(v, AddNodes)))
			}
			return lines
		}
		before := describe()
		slices.Reverse(snapshot.Nodes)
		slices.Reverse(snapshot.Pods)
		slices.Reverse(snapshot.Workloads)
		for i, line := range describe() {
			equal(t, "verdict", line, before[i])
		}
	}
}
