package pool_test

import (
	"strings"
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/pool"
)

func TestGroupsMatchPools(t *testing.T) {
	const scaleSets = "azure:///subscriptions/s/resourceGroups/mc_g/providers/Microsoft.Compute/virtualMachineScaleSets/"
	// Both pools' names are cut to the same stem.
	const stem = "gke-production-europe-general-purpos-"
	checkStates(t, map[string]stateCase{
		"GKE, cut short": {
			new(world).node(stem+"0a1b2c3d-x7k2", gke+"=general-purpose-1,"+zone+"=b").
				node("renamed", gke+"=general-purpose-2,"+zone+"=b", provider("gce://p/b/"+stem+"99ffee00-q1w2")).
				status(group(mig("b", stem+"0a1b2c3d"), 1, 1), group(mig("b", stem+"99ffee00"), 1, 4)),
			"general-purpose-1=at_limit general-purpose-2=can_grow", "general-purpose-2+3@b",
		},
		"GKE, a cap for each zone": {
			new(world).node("gke-c-web-0a1b2c3d-x7k2", gke+"=web,"+zone+"=a").node("gke-c-web-1a1b2c3d-x7k2", gke+"=web,"+zone+"=b").
				status(group(mig("a", "gke-c-web-0a1b2c3d"), 1, 1), group(mig("b", "gke-c-web-1a1b2c3d"), 1, 2), group(mig("c", "gke-c-web-2a1b2c3d"), 0, 2)),
			"web=can_grow", "web+1@b web+2@c",
		},
		"GKE, an empty zone under a cut name": {
			new(world).node(stem+"0a1b2c3d-x7k2", gke+"=general-purpose-1,"+zone+"=a").
				status(group(mig("a", stem+"0a1b2c3d"), 1, 1), group(mig("b", stem+"99ffee00"), 0, 4)),
			"general-purpose-1=unknown", "general-purpose-1+4@b?",
		},
		"GKE, an empty pool whose name ends in another's": {
			new(world).node("gke-c-web-0a1b2c3d-x7k2", gke+"=web,"+zone+"=a").status(group(mig("a", "gke-c-big-web-99ffee00"), 0, 4)), "web=fixed", "",
		},
		"GKE, node names hidden": {
			new(world).node("n1", gke+"=web,"+zone+"=a").node("n2", gke+"=big-web,"+zone+"=a").
				status(group(mig("a", "gke-c-web-0a1b2c3d"), 1, 1), group(mig("a", "gke-c-big-web-99ffee00"), 1, 4)),
			"big-web=can_grow web=at_limit", "big-web+3@a",
		},
		"AKS": {
			new(world).node("akswin000000", "agentpool=win", provider(scaleSets+"AKSwin/virtualMachines/0")).node("n", "agentpool=user").node("m", "agentpool=system").
				status(group("akswin", 1, 2), group("aks-user-31285321-vmss", 1, 1)),
			"system=fixed user=at_limit win=can_grow", "win+1",
		},
		"EKS, names that begin alike": {
			new(world).node("n1", eks+"=ng").node("n2", eks+"=ng-12345678").node("n3", eks+"=ng-2").
				status(group("eks-ng-"+uuid, 1, 1), group("eks-ng-12345678-"+uuid, 1, 3)),
			"ng=at_limit ng-12345678=can_grow ng-2=fixed", "ng-12345678+2",
		},
		"eksctl": {
			new(world).node("n", "alpha.eksctl.io/nodegroup-name=ng-1").status(group("eksctl-prod-nodegroup-ng-1-NodeGroup-1F9XQ2ZK3", 1, 2)), "ng-1=can_grow", "ng-1+1",
		},
		"nodes named after the group": {new(world).node("workers-5f3a", "").status(group("workers", 1, 2)), "(none)=can_grow", "(none)+1"},
		"a group that matches nothing": {
			new(world).node("n1", eks+"=a").node("n2", eks+"=b").status(group("eks-a-"+uuid, 1, 1), group("eks-"+uuid, 1, 5)), "a=at_limit b=unknown", "b+many?",
		},
		"no groups": {new(world).node("n", eks+"=a").statusText(statusHead), "a=fixed", ""},
	})
}

func TestStatusDecidesState(t *testing.T) {
	roomy := statusHead + "nodeGroups:\n" + group("a", 1, 4)
	full := statusHead + "nodeGroups:\n" + group("a", 3, 3)
	// edited is a cluster of one node, with a status after some replacements.
	edited := func(status string, oldNew ...string) *world {
		return new(world).node("n1", eks+"=a").statusText(strings.NewReplacer(oldNew...).Replace(status))
	}
	starting := []string{"ready: 3, total: 3", "ready: 1, total: 1", "NoActivity", "InProgress"}
	cases := map[string]stateCase{
		"room":                       {edited(roomy), "a=can_grow", "a+3"},
		"at the maximum":             {edited(full), "a=at_limit", ""},
		"above the maximum":          {edited(full, "maxSize: 3", "maxSize: 2"), "a=at_limit", ""},
		"back-off":                   {edited(roomy, "{}, status: NoActivity", "{errorCode: QUOTA_EXCEEDED}, status: Backoff"), "a=at_limit", ""},
		"unhealthy group":            {edited(roomy, "status: Healthy", "status: Unhealthy"), "a=at_limit", ""},
		"unhealthy cluster":          {edited(roomy + "clusterWide: {health: {status: Unhealthy}}"), "a=at_limit", ""},
		"the last nodes are coming":  {edited(full, starting...), "a=can_grow", "a+2"},
		"one of them has come since": {edited(full, starting...).node("n2", eks+"=a"), "a=can_grow", "a+1"},
		"they never registered":      {edited(full, append(starting, "longUnregistered: 0", "longUnregistered: 2")...), "a=at_limit", ""},
		"nine minutes old":           {edited(roomy, "07:59:52", "07:51:00"), "a=can_grow", "a+3"},
		"in another time zone":       {edited(roomy, "07:59:52.417702311 +0000 UTC", "02:59:52 -0500 EST"), "a=can_grow", "a+3"},
		"ahead of our clock":         {edited(roomy, "07:59:52", "08:30:00"), "a=can_grow", "a+3"},
		"only a probe time":          {edited(roomy+`clusterWide: {health: {lastProbeTime: "2027-01-02T07:59:00Z"}}`, "time: 2027", "x: 2027"), "a=can_grow", "a+3"},
	}
	for name, w := range map[string]*world{
		"eleven minutes old": edited(roomy, "07:59:52", "07:49:00"),
		"no time":            edited(roomy, "2027-01-02 07:59:52", "soon"),
		"initializing":       edited(statusHead, "Running", "Initializing"),
		"no maximum":         edited(roomy, "maxSize", "most"),
		"a word for a count": edited(roomy, "maxSize: 4", "maxSize: four"),
		"the text form":      edited("Cluster-autoscaler status at 2027-01-02 07:59:52 +0000 UTC:\nCluster-wide:\n  Health: Healthy (ready=1)\n"),
		"empty":              edited(""),
		"not YAML":           edited("{[\x00"),
	} {
		cases[name] = stateCase{w, "a=unknown", "a+many?"}
	}
	checkStates(t, cases)

	if detail := cases["back-off"].world.group().Of(0).Detail; !strings.Contains(detail, "QUOTA_EXCEEDED") {
		t.Errorf("the detail %q lacks the cloud's reason", detail)
	}
}

func TestGroupsAtZeroGoOnlyToPodsThatNoPresentNodeSuits(t *testing.T) {
	w := new(world).node("n1", eks+"=web,tier=web").status(group("eks-web-"+uuid, 1, 1), group("eks-gpu-"+uuid, 0, 2))
	s := w.group()
	for _, c := range []struct{ requests, selector, want string }{
		{"cpu=1", "", ""},
		{"cpu=1", "tier=web", ""},
		{"cpu=20", eks + "=web", ""},
		{"cpu=1", "kubernetes.io/hostname=n1", ""},
		{"cpu=1", "topology.topolvm.io/node=n1", ""},
		{"cpu=1", eks + "=gpu", "(unseen)+2?"},
		{"cpu=1", "tier=batch", "(unseen)+2?"},
		{"cpu=1,nvidia.com/gpu=1", "", "(unseen)+2?"},
		{"cpu=20", "", "(unseen)+2?"},
	} {
		n := need(c.requests, c.selector)
		offers := s.Offers(n)
		expect(t, "offers for "+c.requests+" "+c.selector, offered(offers), c.want)
		checkOffersSuit(t, n, offers)
	}
	expect(t, "offers once declared fixed", offered(w.with(pool.Options{Fixed: []string{pool.Unseen}}).group().Offers(need("cpu=20", ""))), "")
}
