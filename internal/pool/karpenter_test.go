package pool_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/pool"
)

const aws = "karpenter.k8s.aws/instance-"

// running is a NodePool with one m5.2xlarge in zone a.
func running(body string) *world {
	return new(world).node("k1", karp+"=k,"+zone+"=a,kubernetes.io/arch=amd64,kubernetes.io/os=linux,node.kubernetes.io/instance-type=m5.2xlarge,nfd=yes").nodePool("k", body)
}

func empty(body string) *world { return new(world).nodePool("k", body) }

func using(used, limit string) string {
	return fmt.Sprintf("spec: {limits: {%s}}\nstatus: {resources: {%s}}", limit, used)
}

// requiring writes a NodePool's requirements, each from "key operator value...".
func requiring(requirements ...string) string {
	var items []string
	for _, r := range requirements {
		words := strings.Fields(r)
		items = append(items, fmt.Sprintf(`{key: %s, operator: %s, values: ["%s"]}`, words[0], words[1], strings.Join(words[2:], `", "`)))
	}
	return "spec: {template: {spec: {requirements: [" + strings.Join(items, ", ") + "]}}}"
}

func TestNodePoolDecidesState(t *testing.T) {
	condition := func(name, status string) string {
		return fmt.Sprintf("status: {conditions: [{type: %s, status: %q}]}", name, status)
	}
	deleting := empty("")
	deleting.NodePools[0].Deleting = true
	checkStates(t, map[string]stateCase{
		"no limit":                   {running(condition("Ready", "True")), "k=can_grow", "k+many@a"},
		"no nodes yet":               {empty(""), "k=can_grow", "k+many"},
		"at its CPU limit":           {running(using("cpu: 100", "cpu: 100")), "k=at_limit", ""},
		"a limit of zero":            {empty("spec: {limits: {cpu: '0'}}"), "k=at_limit", ""},
		"at its memory limit":        {running(using("memory: 1000Gi", "memory: 1000Gi, cpu: 100")), "k=at_limit", ""},
		"at its node limit":          {running("spec: {limits: {nodes: 1}}"), "k=at_limit", ""},
		"under its node limit":       {running(using("nodes: 3", "nodes: 5")), "k=can_grow", "k+2@a"},
		"use from its nodes":         {running("spec: {limits: {cpu: 8}}"), "k=at_limit", ""},
		"GPUs used up":               {running(using("nvidia.com/gpu: 4", "nvidia.com/gpu: 4")), "k=can_grow", "k+many@a"},
		"past any limit":             {running(using("nvidia.com/gpu: 5", "nvidia.com/gpu: 4")), "k=at_limit", ""},
		"no allowed size fits":       {running(strings.Replace(requiring(aws+"cpu Gt 4"), "{", "{limits: {cpu: 12}, ", 1)), "k=at_limit", ""},
		"not ready":                  {running(condition("Ready", "False")), "k=at_limit", ""},
		"readiness unknown":          {running(condition("Ready", "Unknown")), "k=unknown", "k+many@a?"},
		"its nodes fail to start":    {running(condition("NodeRegistrationHealthy", "False")), "k=unknown", "k+many@a?"},
		"static":                     {running("spec: {replicas: 1}"), "k=fixed", ""},
		"being deleted":              {deleting, "k=fixed", ""},
		"malformed":                  {running("spec: {limits: {cpu: lots}}"), "k=unknown", "k+many@a?"},
		"malformed, with no nodes":   {empty("spec: 3"), "k=unknown", "(unseen)+many?"},
		"a limit below all counting": {empty("spec: {limits: {cpu: '1e-999999999'}}"), "k=unknown", "(unseen)+many?"},
		"a limit past all counting":  {empty("spec: {limits: {cpu: '1e99'}}"), "k=can_grow", "k+many"},
	})
}

func TestNodePoolMakesANodeForThePod(t *testing.T) {
	const (
		gpu       = "cpu=1,nvidia.com/gpu=1"
		zoneID    = "topology.k8s.aws/zone-id"
		types     = v1.LabelInstanceTypeStable
		dedicated = "spec: {template: {metadata: {labels: {team: x}}, spec: {startupTaints: [{key: boot, effect: NoSchedule}]}}}"
	)
	for name, c := range map[string]struct {
		world                    *world
		requests, selector, want string
	}{
		"40 of 100, a pod for an 8-CPU node": {running(using("cpu: 40", "cpu: 100")), "cpu=7", "", "k+7@a"},
		"96 of 100, a pod for an 8-CPU node": {running(using("cpu: 96", "cpu: 100")), "cpu=7", "", ""},
		"96 of 100, a pod of 8":              {running(using("cpu: 96", "cpu: 100")), "cpu=8", "", ""},
		"96 of 100, a pod of 4":              {running(using("cpu: 96", "cpu: 100")), "cpu=4", "", ""},
		"96 of 100, a pod of 3":              {running(using("cpu: 96", "cpu: 100")), "cpu=3", "", "k+1@a"},

		"bigger than any seen":       {running(""), "cpu=30", "", "k+many@a"},
		"a rare size":                {running(""), "cpu=150", "", "k+many@a?"},
		"bigger than any sold":       {running(""), "cpu=1000", "", ""},
		"bigger than allowed":        {running(requiring(aws + "cpu In 4 8")), "cpu=9", "", ""},
		"below Lte":                  {empty(requiring(aws + "cpu Lte 16")), "cpu=15", "", "k+many"},
		"not below Lt":               {empty(requiring(aws + "cpu Lt 16")), "cpu=15", "", ""},
		"more memory than allowed":   {empty(requiring(aws+"category In c m", aws+"cpu Lt 9")), "memory=40Gi", "", ""},
		"a listed type, seen":        {running(requiring(types + " In m5.2xlarge")), "cpu=7900m", "", "k+many@a"},
		"too big for the type":       {running(requiring(types + " In m5.2xlarge")), "cpu=8", "", ""},
		"a type sized by its name":   {empty(requiring(types + " In c6i.large r7g.4xlarge")), "memory=100Gi", "", "k+many"},
		"that type is not amd64":     {empty(requiring(types + " In c6i.large r7g.4xlarge")), "memory=100Gi", "kubernetes.io/arch=amd64", ""},
		"a type of unknown size":     {empty(requiring(types + " In x9z.huge")), "cpu=1", "", "k+many?"},
		"a type that another runs":   {empty(requiring(types+" In x9z.huge")).node("n", types+"=x9z.huge"), "cpu=1", "", "k+many"},
		"a listed family":            {empty(requiring(aws + "family In m6i")), "cpu=10", "", "k+many"},
		"a family of unknown sizes":  {empty(requiring(aws + "family In g5")), "cpu=1", "", "k+many?"},
		"Azure's default":            {empty(requiring("karpenter.azure.com/sku-family In D")), "cpu=10", "", "k+many"},
		"the usual AWS requirements": {empty(requiring(aws+"category In c m r", aws+"generation Gt 2", "kubernetes.io/arch In amd64")), "cpu=10", "", "k+many"},

		"a GPU not yet seen":         {empty(""), gpu, "", "k+many?"},
		"no GPU in plain categories": {empty(requiring(aws + "category In c m r")), gpu, "", ""},
		"no GPU under the limit":     {empty("spec: {limits: {nvidia.com/gpu: 0}}"), gpu, "", ""},
		"a disk not yet seen":        {empty(""), "ephemeral-storage=100Gi", "", "k+many?"},

		"a template label":               {empty(dedicated), "cpu=1", "team=x", "k+many"},
		"another value":                  {empty(dedicated), "cpu=1", "team=y", ""},
		"an undefined label":             {empty(dedicated), "cpu=1", "disk=ssd", ""},
		"a label added after boot":       {running(""), "cpu=1", "nfd=yes", "k+many@a?"},
		"a label open to any value":      {empty("spec: {template: {spec: {requirements: [{key: team, operator: Exists}]}}}"), "cpu=1", "team=y", "k+many"},
		"a taint":                        {empty("spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}"), "cpu=1", "", ""},
		"another NodePool":               {running(""), "cpu=1", karp + "=other", ""},
		"a managed node group":           {running(""), "cpu=1", eks + "=a", ""},
		"one node":                       {running(""), "cpu=1", v1.LabelHostname + "=k1", ""},
		"Windows":                        {running(""), "cpu=1", v1.LabelOSStable + "=windows", ""},
		"the other architecture":         {running(""), "cpu=1", v1.LabelArchStable + "=arm64", "k+many@a"},
		"spot where it is barred":        {running(requiring("karpenter.sh/capacity-type In on-demand")), "cpu=1", "karpenter.sh/capacity-type=spot", ""},
		"every listed zone":              {running(requiring(zone + " In a b")), "cpu=1", "", "k+many@a|b"},
		"a volume's zone":                {running(requiring(zone + " In a b")), "cpu=1", "topology.ebs.csi.aws.com/zone=b", "k+many@b"},
		"a zone that is barred":          {running(requiring(zone + " In a b")), "cpu=1", zone + "=c", ""},
		"a zone by its ID":               {running("").node("n", zone+"=b,"+zoneID+"=az2").node("m", zone+"=a,"+zoneID+"=az1"), "cpu=1", zoneID + "=az2", "k+many@b"},
		"a NodePool's zone ID":           {empty(requiring(zoneID+" In az1")).node("n", zone+"=b,"+zoneID+"=az2").node("m", zone+"=a,"+zoneID+"=az1"), "cpu=1", "", "k+many@a"},
		"the ID of a zone with no nodes": {empty(requiring(zoneID+" In az3")).node("n", zone+"=b,"+zoneID+"=az2"), "cpu=1", "", "k+many"},
		"a zone never seen":              {running(""), "cpu=1", zone + "=c", "k+many@c?"},
		"EKS Auto Mode": {
			empty("spec: {template: {spec: {nodeClassRef: {group: eks.amazonaws.com}, requirements: [{key: eks.amazonaws.com/instance-category, operator: In, values: [c]}]}}}"),
			"cpu=1", "eks.amazonaws.com/compute-type=auto,eks.amazonaws.com/instance-cpu=16", "k+many",
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := need(c.requests, c.selector)
			offers := c.world.group().Offers(n)
			expect(t, "offers", offered(offers), c.want)
			checkOffersSuit(t, n, offers)
		})
	}
}

func TestSizeAllowsForDaemonSetsAndAntiAffinity(t *testing.T) {
	s := running(using("cpu: 84", "cpu: 100")).group()
	size := func(n pool.Need) string {
		offer := s.Offers(n)[0]
		return fmt.Sprintf("%d of %dm", offer.Max, offer.Nodes[0].Capacity.Get(v1.ResourceCPU))
	}
	n := need("cpu=7", "")
	expect(t, "alone", size(n), "2 of 8000m")
	n.Reserved = func(*cluster.Node) cluster.Resources { return cluster.ResourcesOf(list("cpu=1")) }
	expect(t, "beside DaemonSets", size(n), "1 of 16000m")
	n = need("cpu=1", "")
	n.TopologyKeys = []string{v1.LabelHostname}
	expect(t, "one to a node", size(n), "8 of 2000m")
}

func TestEqualShapesShareANode(t *testing.T) {
	s := running("").group()
	if s.Offers(need("cpu=1", ""))[0].Nodes[0] != s.Offers(need("cpu=2", karp+"=k"))[0].Nodes[0] {
		t.Error("two pods that get the same node got two copies of it")
	}
}

func matches(t *testing.T, selector *v1.NodeSelector, n *cluster.Node) bool {
	t.Helper()
	compiled, err := nodeaffinity.NewNodeSelector(selector)
	if err != nil {
		t.Fatal(err)
	}
	return compiled.Match(&v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "new", Labels: n.Labels.Map()}})
}

// checkOffersSuit holds made-up nodes against the pod, with the scheduler's own matcher.
func checkOffersSuit(t *testing.T, need pool.Need, offers []pool.Offer) {
	t.Helper()
	for _, offer := range offers {
		for _, n := range offer.Nodes {
			for _, selector := range need.Selectors {
				if !matches(t, selector, n) {
					t.Errorf("the node %v does not match %v", n.Labels.Map(), selector)
				}
			}
			if slices.ContainsFunc(need.Requests, func(a cluster.Amount) bool { return a.Value > n.Allocatable.Get(a.Name) }) {
				t.Errorf("the node %v does not hold %v", n.Allocatable, need.Requests)
			}
			if n.Labels.Has(v1.LabelHostname) || !n.TakesPods() {
				t.Errorf("the node %+v is not a fresh one", n)
			}
		}
	}
}

func randomRequirements(r *rand.Rand, most int) []v1.NodeSelectorRequirement {
	domains := [][]string{
		{zone, "a", "b", "c"}, {v1.LabelFailureDomainBetaZone, "a", "b"}, {v1.LabelArchStable, "amd64", "arm64"}, {v1.LabelOSStable, "linux", "windows"},
		{v1.LabelInstanceTypeStable, "m5.2xlarge", "c7g.large", "x9z.huge"}, {aws + "category", "c", "m", "g"}, {aws + "family", "m5", "r6g", "p4d"},
		{aws + "cpu", "2", "8", "36"}, {aws + "memory", "8192", "32768"}, {aws + "generation", "4", "5", "7"}, {aws + "gpu-count", "1", "4"},
		{"karpenter.sh/capacity-type", "spot", "on-demand"}, {"team", "x", "y"}, {"nfd", "yes", "no"}, {"rank", "1", "5"},
	}
	var requirements []v1.NodeSelectorRequirement
	for range 1 + r.IntN(most) {
		domain := domains[r.IntN(len(domains))]
		values := domain[1+r.IntN(len(domain)-1):]
		requirement := v1.NodeSelectorRequirement{Key: domain[0], Operator: v1.NodeSelectorOpIn, Values: values}
		switch op := r.IntN(10); {
		case op < 2:
			requirement.Operator = v1.NodeSelectorOpNotIn
		case op < 4:
			requirement.Operator, requirement.Values = []v1.NodeSelectorOperator{v1.NodeSelectorOpExists, v1.NodeSelectorOpDoesNotExist}[op-2], nil
		case op < 6 && values[0][0] <= '9':
			requirement.Operator, requirement.Values = []v1.NodeSelectorOperator{v1.NodeSelectorOpGt, v1.NodeSelectorOpLt}[op-4], values[:1]
		}
		requirements = append(requirements, requirement)
	}
	return requirements
}

func TestRandomOffersKeepEveryRule(t *testing.T) {
	const seeds, needsEach = 400, 5
	made := 0
	for seed := range uint64(seeds) {
		r := rand.New(rand.NewPCG(seed, 0))
		left := int64(r.IntN(120))
		w := []func(string) *world{running, empty}[r.IntN(2)](using("cpu: 50", fmt.Sprintf("cpu: %d", 50+left)))
		w.NodePools[0].Requirements = randomRequirements(r, 3)
		s := w.group()
		for range needsEach {
			n := need(fmt.Sprintf("cpu=%dm,memory=%dGi,nvidia.com/gpu=%d", 100<<r.IntN(9), 1<<r.IntN(7), r.IntN(8)/7), "")
			for range r.IntN(3) {
				selector := selecting(randomRequirements(r, 2)...)
				selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, v1.NodeSelectorTerm{MatchExpressions: randomRequirements(r, 2)})
				n.Selectors = append(n.Selectors, selector)
			}
			offers := s.Offers(n)
			expect(t, "offers without the cache", offered(w.group().Offers(n)), offered(offers))
			n.Selectors = append(n.Selectors, selecting(w.NodePools[0].Requirements...))
			checkOffersSuit(t, n, offers)
			for _, offer := range offers {
				made++
				expect(t, "state of a pool that offers", offer.Pool.State, pool.CanGrow)
				for _, node := range offer.Nodes {
					if cpu := int64(offer.Max) * node.Capacity.Get(v1.ResourceCPU); offer.Max < 1 || cpu > left*1000 {
						t.Errorf("%d nodes take %dm of the %d CPUs left", offer.Max, cpu, left)
					}
				}
			}
			if t.Failed() {
				t.Fatalf("seed %d", seed)
			}
		}
	}
	if made < seeds*needsEach/4 {
		t.Errorf("only %d needs got an offer, too few to prove much", made)
	}
}
