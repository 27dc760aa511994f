package scenario

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// World is a control plane with cases in it. Its methods are for the test's own goroutine.
type World struct {
	*controlplane.Cluster
	Cases []*Case

	t            testing.TB
	pods         mirror[*corev1.Pod]
	claims       mirror[*corev1.PersistentVolumeClaim]
	quotas       mirror[*corev1.ResourceQuota]
	deployments  mirror[*appsv1.Deployment]
	replicaSets  mirror[*appsv1.ReplicaSet]
	statefulSets mirror[*appsv1.StatefulSet]
	daemonSets   mirror[*appsv1.DaemonSet]

	gate     *gate
	sentinel *sentinel
	// ticks makes each annotation that is written differ from the last.
	ticks int
	// bystanders are the live neighbours of each case when its rollout began.
	bystanders map[*Case]int
	// begun holds the restartedAt annotation of each workload's latest rollout. A creation counts only if it got stuck.
	begun map[*Workload]string
}

// Start runs a control plane, builds the cases in it, and returns once all is at rest.
func Start(t testing.TB, cases []*Case) *World {
	t.Helper()
	w := &World{Cases: cases, t: t, bystanders: map[*Case]int{}, begun: map[*Workload]string{}}
	w.gate = newGate(w)
	w.Cluster = controlplane.Start(t, controlplane.Options{
		Controllers: "deployment,replicaset,statefulset,daemonset,resourcequota,persistentvolume-binder",
		// A claim that is seen before its volume waits for the next sync.
		ControllerManagerFlags: []string{"--pvclaimbinder-sync-period=2s"},
		SchedulerFlags:         []string{"--pod-max-in-unschedulable-pods-duration=1s"},
		MayStart:               w.gate.mayStart,
	})
	core, apps := w.Client.CoreV1().RESTClient(), w.Client.AppsV1().RESTClient()
	w.pods = newMirror(w, core, "pods", &corev1.Pod{})
	w.claims = newMirror(w, core, "persistentvolumeclaims", &corev1.PersistentVolumeClaim{})
	w.quotas = newMirror(w, core, "resourcequotas", &corev1.ResourceQuota{})
	w.deployments = newMirror(w, apps, "deployments", &appsv1.Deployment{})
	w.replicaSets = newMirror(w, apps, "replicasets", &appsv1.ReplicaSet{})
	w.statefulSets = newMirror(w, apps, "statefulsets", &appsv1.StatefulSet{})
	w.daemonSets = newMirror(w, apps, "daemonsets", &appsv1.DaemonSet{})

	w.createPriorityClasses()
	w.sentinel = startSentinel(w)
	w.startWebhook()
	for _, c := range cases {
		w.build(c)
	}
	w.Settle()
	for _, c := range cases {
		w.Deploy(c.Workload)
	}
	w.Settle()
	for _, c := range cases {
		if c.Workload.Kind == Deployment && !w.Finished(c.Workload) {
			w.begun[c.Workload] = ""
		}
		for _, step := range c.Later {
			step(w)
		}
	}
	w.Settle()
	w.beginRollouts()
	return w
}

// InBatches runs the cases of count seeds from first on. Each batch is a subtest
// with a World of its own, as the scheduler's work grows with pods times nodes.
func InBatches(t *testing.T, first uint64, count int, generate func(uint64) *Case, run func(*testing.T, *World)) {
	t.Helper()
	const batchSize = 50
	controlplane.Program(t, "kube-apiserver") // Skip the whole test, not each batch.
	for done := 0; done < count; done += batchSize {
		cases := make([]*Case, min(batchSize, count-done))
		for i := range cases {
			cases[i] = generate(first + uint64(done+i))
		}
		t.Run("from "+cases[0].Name, func(t *testing.T) { run(t, Start(t, cases)) })
	}
}

func (w *World) createPriorityClasses() {
	for name, value := range map[string]int32{sentinelName: -1000, LowPriority: 10, StandardPriority: 100, HighPriority: 1000, PolitePriority: 1001} {
		class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: value, GlobalDefault: name == StandardPriority}
		if name == PolitePriority {
			class.PreemptionPolicy = new(corev1.PreemptNever)
		}
		w.Create(class)
	}
}

func (w *World) build(c *Case) {
	own, other := namespace(c.Name, c), namespace(c.Neighbours(), c)
	if c.Inject != nil {
		own.Labels[injectLabel] = "true"
	}
	w.Create(own, other)
	for _, node := range c.Nodes {
		w.Create(node)
	}
	w.Create(c.Objects...)
}

func namespace(name string, c *Case) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{CaseLabel: c.Name}}}
}

// Deploy creates a workload as kubectl apply would, from a manifest that leaves the replica count to others.
func (w *World) Deploy(workload *Workload) {
	object := workload.Object()
	object.(metav1.Object).SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: string(w.encode(w.Manifest(workload, false)))})
	w.Create(object)
}

// Manifest returns a workload as a user would keep it in a file.
func (w *World) Manifest(workload *Workload, withReplicas bool) map[string]any {
	manifest, err := runtime.DefaultUnstructuredConverter.ToUnstructured(workload.Object())
	w.must(err)
	manifest["apiVersion"], manifest["kind"] = "apps/v1", string(workload.Kind)
	delete(manifest, "status")
	if !withReplicas {
		delete(manifest["spec"].(map[string]any), "replicas")
	}
	return manifest
}

func (w *World) beginRollouts() {
	some := false
	for _, c := range w.Cases {
		if c.Underway == nil {
			continue
		}
		some = true
		w.gate.hold(c.Name, c.Underway.Started)
		if c.Underway.Change != nil {
			c.Underway.Change(c.Workload)
		}
		if c.Underway.Paused {
			w.must(w.Patch(c.Workload.Object(), `{"spec":{"paused":true}}`))
		}
		w.replaceTemplate(c.Workload)
	}
	if some {
		w.Settle()
	}
}

func (w *World) replaceTemplate(workload *Workload) {
	w.begun[workload] = w.tick()
	template := workload.Template.DeepCopy()
	set(&template.Annotations, restartedAt, w.begun[workload])
	Edit(w, workload.Object(), func(live runtime.Object) { *templateOf(live) = *template })
}

func templateOf(object runtime.Object) *corev1.PodTemplateSpec {
	switch typed := object.(type) {
	case *appsv1.StatefulSet:
		return &typed.Spec.Template
	case *appsv1.DaemonSet:
		return &typed.Spec.Template
	default:
		return &object.(*appsv1.Deployment).Spec.Template
	}
}

const restartedAt = "kubectl.kubernetes.io/restartedAt"

func (w *World) tick() string {
	w.ticks++
	return fmt.Sprint(w.ticks)
}

// Restart begins a rollout with the patch that kubectl rollout restart sends.
func (w *World) Restart(workload *Workload) {
	w.begun[workload] = w.tick()
	w.must(w.Patch(workload.Object(), fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, restartedAt, w.begun[workload])))
}

// Roll restarts each case's workload, unless a rollout is under way or paused, and lets them all go as far as they can.
func (w *World) Roll() {
	w.Play(func(c *Case) {
		if c.Underway != nil && c.Underway.Paused {
			w.must(w.Patch(c.Workload.Object(), `{"spec":{"paused":false}}`))
		} else if !w.Underway(c) {
			w.Restart(c.Workload)
		}
	})
}

// Underway reports whether the case's workload has begun a rollout that has not ended yet.
func (w *World) Underway(c *Case) bool {
	_, begun := w.begun[c.Workload]
	return begun && !w.Finished(c.Workload)
}

// Play calls begin for each case, lets held pods start and terminating pods go, and waits until all is at rest.
func (w *World) Play(begin func(*Case)) {
	slow := false
	for _, c := range w.Cases {
		w.bystanders[c] = w.liveNeighbours(c)
		begin(c)
		w.gate.release(c.Name)
		if slow = slow || c.SlowExit; !c.SlowExit {
			w.finishDeletions(c)
		}
	}
	w.Settle()
	if slow {
		for _, c := range w.Cases {
			w.finishDeletions(c)
		}
		w.Settle()
	}
}

func (w *World) finishDeletions(c *Case) {
	for _, pod := range w.pods.in(c.Neighbours()) {
		if pod.DeletionTimestamp != nil {
			w.annotate(pod, controlplane.HoldDeletion, "false")
		}
	}
}

func (w *World) liveNeighbours(c *Case) int {
	count := 0
	for _, pod := range append(w.pods.in(c.Name), w.pods.in(c.Neighbours())...) {
		if pod.DeletionTimestamp == nil && pod.OwnerReferences == nil {
			count++
		}
	}
	return count
}
