package rollout_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	. "github.com/kube-headroom/kube-headroom/internal/rollout"
)

// threeZones is nodes a, b and c, each in the zone of its name, and a Deployment of 3 replicas at 1 cpu.
func threeZones(cpu ...string) (*World, *appsv1.Deployment, []*v1.Node) {
	w := &World{}
	var nodes []*v1.Node
	for i, name := range []string{"a", "b", "c"} {
		nodes = append(nodes, w.Node(name, cpu[i], zone, name))
	}
	return w, w.Deployment("web", 3, "1"), nodes
}

func TestAntiAffinityWithAsManyReplicasAsNodes(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*World, *appsv1.Deployment)
		state State
	}{
		"as it is":      {func(*World, *appsv1.Deployment) {}, Blocked},
		"a fourth node": {func(w *World, _ *appsv1.Deployment) { w.Node("d", "8") }, OK},
		"cordoned":      {func(w *World, _ *appsv1.Deployment) { w.Node("d", "8").Spec.Unschedulable = true }, Blocked},
		"not ready": {func(w *World, _ *appsv1.Deployment) {
			w.Node("d", "8").Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionUnknown}}
		}, Blocked},
		"maxUnavailable 1": {func(_ *World, d *appsv1.Deployment) { rolling(d, "25%", "1") }, Degraded},
		"by zone": {func(w *World, d *appsv1.Deployment) {
			w.Node("d", "8", zone, "a")
			apart(&d.Spec.Template.Spec, zone)
		}, Blocked},
		"within a revision": {func(_ *World, d *appsv1.Deployment) {
			apart(&d.Spec.Template.Spec, v1.LabelHostname, appsv1.DefaultDeploymentUniqueLabelKey)
		}, OK},
		"only preferred": {func(_ *World, d *appsv1.Deployment) {
			a := d.Spec.Template.Spec.Affinity.PodAntiAffinity
			*a = v1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []v1.WeightedPodAffinityTerm{{Weight: 1, PodAffinityTerm: a.RequiredDuringSchedulingIgnoredDuringExecution[0]}}}
		}, OK},
	} {
		t.Run(name, func(t *testing.T) {
			w, d, _ := threeZones("8", "8", "8")
			apart(&d.Spec.Template.Spec, v1.LabelHostname)
			c.edit(w, d)
			w.Run(d, "a", "b", "c")
			reason := fit.PodAntiAffinity
			if c.state == OK {
				reason = ""
			}
			expect(t, w, c.state, reason)
		})
	}
}

func TestAnotherPodsAntiAffinityRepels(t *testing.T) {
	w := &World{}
	w.Node("a", "8")
	w.Run(w.Deployment("web", 1, "1"), "a")
	w.Namespace = "other"
	guard := w.Pod("guard", "a", Container("app"))
	apart(&guard.Spec, v1.LabelHostname)
	guard.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].NamespaceSelector = &metav1.LabelSelector{}
	expect(t, w, Blocked, fit.PodAntiAffinity)
}

func TestSelfAffinity(t *testing.T) {
	w, d, _ := threeZones("3", "8", "8")
	together(&d.Spec.Template.Spec, zone)
	w.Run(d, times("a", 3)...)
	equal(t, "fit", expect(t, w, Blocked, fit.PodAffinity).Fit, 0)

	// With no pod yet, the first may pick the zone that is too small.
	w, d, _ = threeZones("2", "8", "8")
	together(&d.Spec.Template.Spec, zone)
	expect(t, w, AtRisk, fit.PodAffinity)
}

func TestSpreadFit(t *testing.T) {
	w, d, _ := threeZones("20", "20", "1")
	spread(&d.Spec.Template.Spec, zone)
	equal(t, "a full zone sets the minimum", expect(t, w, OK, "").Fit, 5)

	w, d, _ = threeZones("20", "20", "20")
	spread(&d.Spec.Template.Spec, zone).MinDomains = new(int32(4))
	equal(t, "too few domains", expect(t, w, OK, "").Fit, 3)

	for policy, want := range map[v1.NodeInclusionPolicy]int64{v1.NodeInclusionPolicyIgnore: 2, v1.NodeInclusionPolicyHonor: 40} {
		w, d, nodes := threeZones("20", "20", "20")
		nodes[2].Spec.Taints = []v1.Taint{{Key: "special", Effect: v1.TaintEffectNoSchedule}}
		spread(&d.Spec.Template.Spec, zone).NodeTaintsPolicy = &policy
		equal(t, "a tainted zone", find(t, verdicts(w.Snapshot()), "web").Fit, want)
	}
}

func TestSpreadRollouts(t *testing.T) {
	w, d, _ := threeZones("2", "1", "1")
	spread(&d.Spec.Template.Spec, zone)
	w.Run(d, "a", "b", "c")
	expect(t, w, OK, "")

	// Counting only new pods, the third must go to the zone that an old pod may still fill.
	w, d, _ = threeZones("8", "8", "1")
	spread(&d.Spec.Template.Spec, zone).MatchLabelKeys = []string{appsv1.DefaultDeploymentUniqueLabelKey}
	w.Run(d, "a", "b", "c")
	expect(t, w, Blocked, fit.TopologySpread)
}

func TestHostPorts(t *testing.T) {
	w, d, _ := threeZones("8", "8", "8")
	d.Spec.Template.Spec.HostNetwork, d.Spec.Template.Spec.Containers[0].Ports = true, []v1.ContainerPort{{ContainerPort: 80}}
	w.Run(d, "a", "b", "c")
	expect(t, w, Blocked, fit.HostPort)
}

func TestRefusalsCountEachNodeOnce(t *testing.T) {
	w := &World{}
	w.Node("a", "1", "role", "worker")
	w.Node("b", "500m", "role", "worker")
	w.Node("c", "8", "role", "worker").Spec.Taints = []v1.Taint{{Key: "gpu", Effect: v1.TaintEffectNoSchedule}}
	w.Node("system", "8")
	d := w.Deployment("web", 1, "1")
	d.Spec.Template.Spec.NodeSelector = map[string]string{"role": "worker"}
	w.Run(d, "a")
	want := []fit.Refusal{{Reason: fit.InsufficientCPU, Resource: v1.ResourceCPU, Nodes: 2}, {Reason: fit.NoMatchingNode, Nodes: 1}, {Reason: fit.Taint, Nodes: 1}}
	if got := expect(t, w, Blocked, fit.InsufficientCPU).Explain().Refusals; !slices.Equal(got, want) {
		t.Errorf("refusals = %v, want %v", got, want)
	}
}

func TestExclusiveVolumes(t *testing.T) {
	for name, c := range map[string]struct {
		own, other string
		mode       v1.PersistentVolumeAccessMode
		strategy   appsv1.DeploymentStrategyType
		state      State
	}{
		"two roomy nodes":       {"8", "8", v1.ReadWriteOnce, "", AtRisk},
		"only its node":         {"8", "0", v1.ReadWriteOnce, "", OK},
		"its node is full":      {"1", "8", v1.ReadWriteOnce, "", Blocked},
		"one pod":               {"8", "8", v1.ReadWriteOncePod, "", Blocked},
		"many nodes":            {"1", "8", v1.ReadWriteMany, "", OK},
		"Recreate":              {"1", "8", v1.ReadWriteOnce, appsv1.RecreateDeploymentStrategyType, OK},
		"Recreate with one pod": {"1", "8", v1.ReadWriteOncePod, appsv1.RecreateDeploymentStrategyType, OK},
	} {
		t.Run(name, func(t *testing.T) {
			w := &World{}
			w.Node("a", c.own)
			w.Node("b", c.other)
			disk(w, "data", c.mode)
			d := w.Deployment("web", 1, "1")
			d.Spec.Strategy.Type = c.strategy
			mount(&d.Spec.Template.Spec, "data")
			w.Run(d, "a")
			if c.state == OK {
				expect(t, w, OK, "")
				return
			}
			equal(t, "fix", fixOf(expect(t, w, c.state, fit.Volume), ChangeStrategy), "Use the Recreate strategy, which means downtime in every rollout")
		})
	}
}

func TestAVolumesZone(t *testing.T) {
	w, d, _ := threeZones("3", "8", "8")
	disk(w, "data", v1.ReadWriteMany).Labels = map[string]string{v1.LabelFailureDomainBetaZone: "a__elsewhere"}
	mount(&d.Spec.Template.Spec, "data")
	w.Run(d, times("a", 3)...)
	expect(t, w, Blocked, fit.Volume)
}

func TestAnAttachLimitThatCouldDecideIsUnknown(t *testing.T) {
	for limit, state := range map[int32]State{1: Unknown, 2: OK} {
		w := &World{}
		w.Node("a", "8")
		Add(w, &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: storagev1.CSINodeSpec{
			Drivers: []storagev1.CSINodeDriver{{Name: "disk", Allocatable: &storagev1.VolumeNodeResources{Count: &limit}}},
		}})
		disk(w, "taken", v1.ReadWriteOnce)
		disk(w, "data", v1.ReadWriteOnce)
		mount(&w.Pod("other", "a", Container("app")).Spec, "taken")
		mount(&w.Deployment("web", 1, "1").Spec.Template.Spec, "data")
		expect(t, w, state, map[State]fit.Reason{Unknown: fit.CSIAttachLimit}[state])
	}
}
