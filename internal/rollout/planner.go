package rollout

import (
	"sync"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	"github.com/kube-headroom/kube-headroom/internal/pool"
)

// The search for a second outcome is bounded in nodes and pods looked at. Every workload gets a little;
// those that this does not settle share the rest, so one evaluation's time is bounded too.
const (
	firstBudget  = 2_000
	sharedBudget = 8_000_000
	largestShare = 2_000_000
)

// leastFitCap is how far the fit count is exact for every workload.
const leastFitCap = 100

// Planner answers for the workloads of one snapshot. Only Verdict.Explain may be called concurrently.
type Planner struct {
	c     *fit.Cluster
	pools *pool.Set
	now   time.Time

	poolNodes []fit.NodeSet // in the order of pools.Pools()
	hpaMax    map[cluster.Ref]int64
	scaled    map[*cluster.Workload]scaledTarget
	overQuota map[string][]cluster.Ref          // by namespace, the workloads whose pods a quota refuses now
	applied   map[cluster.Ref]*cluster.Workload // for each manifest, the live workload or nil

	search     search // its lists are used again by the next
	explaining sync.Mutex
}

// NewPlanner prepares to plan on a snapshot.
func NewPlanner(x *cluster.Index, pools pool.Options, now time.Time) *Planner {
	return newPlanner(x, pools, now, nil)
}

func newPlanner(x *cluster.Index, pools pool.Options, now time.Time, applied map[cluster.Ref]*cluster.Workload) *Planner {
	p := &Planner{c: fit.NewCluster(x, now), pools: pool.Group(x, pools, now), now: now, hpaMax: map[cluster.Ref]int64{}, applied: applied}
	for _, each := range p.pools.Pools() {
		p.poolNodes = append(p.poolNodes, fit.NewNodeSet(len(x.Nodes), each.NodeIDs...))
	}
	for _, hpa := range x.HPAs {
		p.hpaMax[hpa.Target] = max(p.hpaMax[hpa.Target], int64(hpa.MaxReplicas))
	}
	p.overQuota, p.scaled = map[string][]cluster.Ref{}, make(map[*cluster.Workload]scaledTarget, len(x.HPAs))
	for _, w := range x.Workloads {
		if isQuotaRefusal(w.Status.CreateFailure) {
			p.overQuota[w.Namespace] = append(p.overQuota[w.Namespace], w.Ref)
		}
		if w.GroupKind == cluster.DaemonSet && !w.Deleting {
			p.c.AddDaemon(w.Template.Spec, p.c.Admit(p.historyOf(w).blueprint(true)))
		}
	}
	return p
}

// Pools returns the node pools that the plans count on.
func (p *Planner) Pools() *pool.Set { return p.pools }

// Verdicts predicts the rollout of every workload that is to be reported, in the index's order.
// The snapshot's nodes and pods must be known.
func (p *Planner) Verdicts(reported func(cluster.Ref) bool) []*Verdict {
	var verdicts []*Verdict
	var unsettled []int
	for _, w := range p.c.Workloads {
		if w.Deleting || !reported(w.Ref) {
			continue
		}
		verdict, settled := p.verdict(w, firstBudget)
		if !settled {
			unsettled = append(unsettled, len(verdicts))
		}
		verdicts = append(verdicts, verdict)
	}
	for _, i := range unsettled {
		if budget := min(sharedBudget/len(unsettled), largestShare); budget > 2*firstBudget {
			verdicts[i], _ = p.verdict(p.c.Workload(verdicts[i].Ref), budget)
		}
	}
	return verdicts
}

// verdict judges one workload; settled is false if a larger budget could change the answer.
func (p *Planner) verdict(w *cluster.Workload, budget int) (v *Verdict, settled bool) {
	defer p.c.Scope()()
	s := p.situationOf(w)
	v = &Verdict{Ref: w.Ref, Surge: s.surge, Now: s.present(), FitCap: max(leastFitCap, s.surge, p.hpaMax[w.Ref]-int64(w.Replicas))}
	v.Fit, v.FitKnown = s.countFit(v.FitCap)
	j := s.judge(budget)
	v.State, v.Reason, v.Pool, v.rival = j.state, j.reason, p.blockingPool(&j), j.rival
	if _, isTarget := p.hpaMax[w.Ref]; isTarget {
		p.scaled[w] = s.asTarget(v)
	}
	v.explain = p.explainer(w, budget)
	return v, !j.unsettled
}

// blockingPool names the pool with the most nodes that the pod may use, when it is room that they lack.
func (p *Planner) blockingPool(j *judgement) string {
	if j.obstacle == nil || j.obstacle.Resource == "" || !j.state.Hangs() && j.state != NeedsNode {
		return ""
	}
	name, most := "", 0
	for i, nodes := range p.poolNodes {
		if shared := nodes.Shared(j.obstacle.Allowed); shared > most {
			name, most = p.pools.Pools()[i].Name, shared
		}
	}
	return name
}
