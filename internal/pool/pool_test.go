package pool_test

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/pool"
)

func TestNodesFallIntoPools(t *testing.T) {
	for _, c := range []struct {
		labels, taint, pool string
		virtual             bool
	}{
		{labels: gke + "=a", pool: "a"},
		{labels: "kubernetes.azure.com/agentpool=a,agentpool=old", pool: "a"},
		{labels: "agentpool=a", pool: "a"},
		{labels: eks + "=a,alpha.eksctl.io/nodegroup-name=b", pool: "a"},
		{labels: "alpha.eksctl.io/nodegroup-name=a", pool: "a"},
		{labels: karp + "=a,kubernetes.azure.com/agentpool=,eks.amazonaws.com/compute-type=auto", pool: "a"},
		{labels: "team=mine," + gke + "=a", pool: "mine"},
		{labels: "team=," + gke + "=a", pool: "a"},
		{labels: "eks.amazonaws.com/compute-type=hybrid", pool: pool.Unlabelled},
		{labels: "node-role.kubernetes.io/control-plane=", pool: pool.Unlabelled},
		{taint: "node-role.kubernetes.io/control-plane", pool: pool.ControlPlane},
		{labels: "eks.amazonaws.com/compute-type=fargate", pool: pool.Virtual, virtual: true},
		{labels: "type=virtual-kubelet", pool: pool.Virtual, virtual: true},
		{taint: "virtual-kubelet.io/provider", pool: pool.Virtual, virtual: true},
	} {
		w := new(world).node("n", c.labels, tainted(c.taint)).with(pool.Options{Label: "team"})
		expect(t, "pool of "+c.labels+c.taint, w.group().Of(0).Name, c.pool)
		expect(t, "virtual for "+c.labels+c.taint, w.Nodes[0].Virtual, c.virtual)
	}
}

func TestFlagsAndUnreadSources(t *testing.T) {
	two := func() *world { return new(world).node("a1", eks+"=a").node("k1", karp+"=k") }
	capped := "spec: {limits: {cpu: 8}}"
	checkStates(t, map[string]stateCase{
		"no autoscaler": {new(world).node("a1", eks+"=a").node("n", "").source(cluster.NodePools, cluster.Absent), "(none)=fixed a=fixed", ""},
		"elastic":       {new(world).node("a1", eks+"=a").node("b1", eks+"=b").with(pool.Options{Elastic: []string{"a"}}), "a=can_grow b=fixed", "a+many"},
		"elastic beats limits": {
			two().status(group("a", 1, 1)).nodePool("k", capped).with(pool.Options{Elastic: []string{"a", "k"}}), "a=can_grow k=can_grow", "a+many k+many",
		},
		"fixed beats growth and elastic": {
			two().status(group("a", 1, 5)).nodePool("k", "").with(pool.Options{Fixed: []string{"a", "k"}, Elastic: []string{"a"}}), "a=fixed k=fixed", "",
		},
		"elastic with no nodes": {new(world).node("a1", eks+"=a").with(pool.Options{Elastic: []string{"typo"}}), "a=fixed typo=unknown", ""},
		"status denied":         {two().nodePool("k", capped).source(cluster.ClusterAutoscaler, cluster.Denied), "a=unknown k=at_limit", "a+many?"},
		"status denied but declared": {
			two().nodePool("k", capped).source(cluster.ClusterAutoscaler, cluster.Denied).with(pool.Options{Fixed: []string{"a"}}), "a=fixed k=at_limit", "",
		},
		"NodePools failing": {two().source(cluster.NodePools, cluster.Failing), "a=unknown k=unknown", "k+many? a+many? (unseen)+many?"},
		"NodePools denied beside a capped group": {
			new(world).node("a1", eks+"=a").status(group("a", 1, 1)).source(cluster.NodePools, cluster.Denied), "a=at_limit", "(unseen)+many?",
		},
		"NodePool not saved": {two().source(cluster.NodePools, cluster.NotSaved), "a=fixed k=unknown", "k+many?"},
		"virtual and control-plane nodes never grow": {
			new(world).node("v", "type=virtual-kubelet").node("c", "", tainted("node-role.kubernetes.io/master")).source(cluster.ClusterAutoscaler, cluster.Denied),
			"(control-plane)=fixed (virtual)=fixed", "",
		},
		"one name, two autoscalers": {
			new(world).node("a1", eks+"=default").node("k1", karp+"=default").status(group("eks-default-"+uuid, 1, 3)).nodePool("default", capped),
			"default=can_grow", "default+2",
		},
		"a label that cuts across a group keeps one cap": {
			new(world).node("a1", eks+"=a,team=x").node("a2", eks+"=a,team=y").status(group("eks-a-"+uuid, 2, 3)).with(pool.Options{Label: "team"}),
			"x=can_grow y=can_grow", "x+1",
		},
	})
}

func TestSamplesKeepWhatANewNodeWouldHave(t *testing.T) {
	labels := eks + "=a,disk=ssd," + zone
	s := new(world).
		node("a1", labels+"=z1,pet=yes", tainted("dedicated", v1.TaintNodeUnschedulable, "ToBeDeletedByClusterAutoscaler"), func(n *v1.Node) { n.Spec.Unschedulable = true }).
		node("a2", labels+"=z1", tainted("dedicated", "node.cilium.io/agent-not-ready"), func(n *v1.Node) { n.Status.Allocatable = list("cpu=7900m,memory=30721Mi,pods=110") }).
		node("a3", labels+"=z2,topology.topolvm.io/node=a3,instance=i-3", tainted("dedicated"), provider("aws:///z2/i-3")).
		node("a4", labels+"=z3", func(n *v1.Node) { n.Status = v1.NodeStatus{} }).
		group()
	samples := s.Of(0).Samples()
	if len(samples) != 2 {
		t.Fatalf("got %d samples, want one for each of two zones", len(samples))
	}
	for i, n := range samples {
		expect(t, "labels", fmt.Sprint(n.Labels.Map()), fmt.Sprint(pairs(fmt.Sprintf("%s=z%d", labels, i+1))))
		expect(t, "taints", fmt.Sprint(n.Taints), fmt.Sprint([]v1.Taint{{Key: "dedicated", Effect: v1.TaintEffectNoSchedule}}))
		expect(t, "memory", n.Allocatable.Get(v1.ResourceMemory), 30<<30)
		expect(t, "takes pods", n.TakesPods(), true)
	}
}

func TestANodeNamedLikeItsZoneAndPoolKeepsBoth(t *testing.T) {
	labels := eks + "=a," + zone + "=a"
	expect(t, "labels", fmt.Sprint(new(world).node("a", labels).group().Of(0).Samples()[0].Labels.Map()), fmt.Sprint(pairs(labels)))
}

func TestUnlabelledNodesKeepTheirOwnLabels(t *testing.T) {
	samples := new(world).node("a", "team=x").node("b", "team=y").node("c", "team=y").group().Of(0).Samples()
	if len(samples) != 2 || samples[0].Labels.Get("team") != "y" || samples[1].Labels.Get("team") != "x" {
		t.Errorf("got %d samples, want team y and then team x", len(samples))
	}
}

func TestALabelOnSomeNodesMayBeOnANewOne(t *testing.T) {
	labels := eks + "=a," + zone
	s := new(world).node("a1", labels+"=z1,disk=ssd,local=a1").node("a2", labels+"=z1,disk=hdd").node("a3", labels+"=z2,disk=ssd").
		with(pool.Options{Elastic: []string{"a"}}).group()
	const plain = "a+many@z1|z2"
	for selector, want := range map[string]string{"disk=ssd": plain + " a+many@z1?", "disk=tape": plain, "local=a1": plain, eks + "=a": plain} {
		n := need("cpu=1", selector)
		offers := s.Offers(n)
		expect(t, "offers for "+selector, offered(offers), want)
		checkOffersSuit(t, n, offers[1:])
	}
}
