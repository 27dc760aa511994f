package watch

import (
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/clustertest"
)

func testReplicaSet(name, owner string, replicas int32) *appsv1.ReplicaSet {
	rs := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name + "-h", Labels: map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: "h"}},
		Spec:       appsv1.ReplicaSetSpec{Replicas: &replicas},
	}
	if owner != "" {
		rs.OwnerReferences = clustertest.OwnedBy("apps/v1", "Deployment", owner)
	}
	return rs
}

func TestIdleReplicaSetsAreKeptOnlyWhereTheirNamesMislead(t *testing.T) {
	simulate(t, func(f *fixture) {
		for _, rs := range []*appsv1.ReplicaSet{testReplicaSet("adopted", "web", 0), testReplicaSet("orphan", "", 0), testReplicaSet("web", "web", 0)} {
			pod := testPod(rs.Name+"-last", "1")
			pod.Labels, pod.OwnerReferences = rs.Labels, clustertest.OwnedBy("apps/v1", "ReplicaSet", rs.Name)
			f.put(cluster.ReplicaSets, rs)
			f.put(cluster.Pods, pod)
		}
		f.start()
		expect := func(kept int) {
			f.within(time.Second, "the ReplicaSets", func() bool { return len(f.snapshot().Revisions) == kept })
			x := cluster.NewIndex(f.snapshot())
			var controllers []string
			for _, pod := range x.Pods {
				controllers = append(controllers, x.Controller(pod).Type()+"/"+x.Controller(pod).Name)
			}
			if want := []string{"deployment/web", "replicaset/orphan-h", "deployment/web"}; !slices.Equal(controllers, want) {
				f.Errorf("the pods belong to %v, want %v", controllers, want)
			}
		}
		expect(2)
		f.put(cluster.ReplicaSets, testReplicaSet("web", "web", 1))
		expect(3)
		f.put(cluster.ReplicaSets, testReplicaSet("web", "web", 0))
		expect(2)
	})
}
