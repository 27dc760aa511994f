package rollout_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	. "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/fit"
	"github.com/kube-headroom/kube-headroom/internal/pool"
	"github.com/kube-headroom/kube-headroom/internal/rollout"
)

const zone = v1.LabelTopologyZone

func plan(snapshot *cluster.Snapshot) *rollout.Planner {
	var options pool.Options
	if slices.ContainsFunc(snapshot.Nodes, func(n *cluster.Node) bool { return n.Labels.Get("pool") == "elastic" }) {
		options = pool.Options{Label: "pool", Elastic: []string{"elastic"}}
	}
	return rollout.NewPlanner(cluster.NewIndex(snapshot), options, Now)
}

func verdicts(snapshot *cluster.Snapshot) []*rollout.Verdict {
	return plan(snapshot).Verdicts(func(cluster.Ref) bool { return true })
}

func find(t *testing.T, all []*rollout.Verdict, name string) *rollout.Verdict {
	t.Helper()
	i := slices.IndexFunc(all, func(v *rollout.Verdict) bool { return v.Name == name })
	if i < 0 {
		t.Fatalf("no verdict for %s", name)
	}
	return all[i]
}

// expect checks the verdict of the workload "web".
func expect(t *testing.T, w *World, state rollout.State, reason fit.Reason) *rollout.Verdict {
	t.Helper()
	return check(t, find(t, verdicts(w.Snapshot()), "web"), state, reason)
}

func check(t *testing.T, v *rollout.Verdict, state rollout.State, reason fit.Reason) *rollout.Verdict {
	t.Helper()
	if cause := v.Explain().Cause; v.State != state || v.Reason != reason || (cause == "") != (state == rollout.OK) {
		t.Fatalf("%s is %s/%s (%s), want %s/%s", v.Name, v.State, v.Reason, cause, state, reason)
	}
	return v
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

// fixOf returns the summary of the fix of one kind, or "".
func fixOf(v *rollout.Verdict, kind rollout.FixKind) string {
	for _, fix := range v.Explain().Fixes {
		if fix.Kind == kind {
			return fix.Summary
		}
	}
	return ""
}

func times(node string, n int32) []string { return slices.Repeat([]string{node}, int(n)) }

func rolling(d *appsv1.Deployment, surge, unavailable string) *appsv1.Deployment {
	d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.Parse(surge)), MaxUnavailable: new(intstr.Parse(unavailable))}
	return d
}

func apart(spec *v1.PodSpec, key string, labelKeys ...string) {
	spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{TopologyKey: key, LabelSelector: Selecting("web"), MatchLabelKeys: labelKeys}},
	}}
}

func together(spec *v1.PodSpec, key string) {
	spec.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{TopologyKey: key, LabelSelector: Selecting("web")}},
	}}
}

func spread(spec *v1.PodSpec, key string) *v1.TopologySpreadConstraint {
	spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints,
		v1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: v1.DoNotSchedule, LabelSelector: Selecting("web")})
	return &spec.TopologySpreadConstraints[len(spec.TopologySpreadConstraints)-1]
}

func quota(w *World, key, hard, used string) *v1.ResourceQuota {
	return Add(w, &v1.ResourceQuota{ObjectMeta: w.Meta("budget"), Spec: v1.ResourceQuotaSpec{Hard: Resources(key, hard)}, Status: v1.ResourceQuotaStatus{Used: Resources(key, used)}})
}

// disk adds a claim bound to an attachable volume.
func disk(w *World, claim string, mode v1.PersistentVolumeAccessMode) *v1.PersistentVolume {
	modes := []v1.PersistentVolumeAccessMode{mode}
	Add(w, &v1.PersistentVolumeClaim{ObjectMeta: w.Meta(claim), Spec: v1.PersistentVolumeClaimSpec{AccessModes: modes, VolumeName: "pv-" + claim}})
	volume := Add(w, &v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "pv-" + claim}})
	volume.Spec.AccessModes, volume.Spec.CSI = modes, &v1.CSIPersistentVolumeSource{Driver: "disk"}
	return volume
}

func mount(spec *v1.PodSpec, claim string) {
	spec.Volumes = append(spec.Volumes, v1.Volume{Name: claim, VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}})
}

func unready(pod *v1.Pod) { pod.Status.Conditions[0].Status = v1.ConditionFalse }
