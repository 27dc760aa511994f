package bench

import (
	"fmt"
	"iter"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The scenarios.
const (
	// mixed has, for each node, 2 Deployments with 28 pods between them, and 2 DaemonSet pods.
	mixed = "mixed"
	// extremes is mixed with a third of the pods in one namespace, one Deployment with a replica for each node,
	// a finished Job and its pod for every 3 live pods, and the largest int32 as one replicas and one maxReplicas.
	extremes = "extremes"
)

const (
	pools                   = 10
	zones                   = 3
	deploymentsPerNamespace = 20
)

// replicaCounts has a long tail, as real clusters do. Its mean is 14.
var replicaCounts = [...]int32{1, 2, 2, 3, 3, 5, 8, 14, 32, 70}

// layout is a whole generated cluster. Objects are made from it on demand, always the same.
type layout struct {
	scenario   string
	nodes      int
	namespaces []string
	apps       []*app
	pods       []placedPod // the live ones
}

// app is a Deployment, or a DaemonSet if it has no pool.
type app struct {
	id              int
	namespace, name string
	pool            int
	replicas        int32
	maxReplicas     int32 // 0 without an HPA
}

const everyPool = -1

type placedPod struct {
	*app
	ordinal, node int
}

func newLayout(scenario string, nodes int) *layout {
	l := &layout{scenario: scenario, nodes: nodes}
	for id := range 2 * nodes {
		// Dividing by the cycle of replica counts gives each pool every size of Deployment.
		a := &app{id: id, name: fmt.Sprintf("service-%05d", id), pool: id / len(replicaCounts) % pools, replicas: replicaCounts[id%len(replicaCounts)]}
		if id%deploymentsPerNamespace == 0 && (scenario == mixed || id == 0 || id*14 > nodes*10) {
			l.namespaces = append(l.namespaces, fmt.Sprintf("team-%04d", len(l.namespaces)))
		}
		a.namespace = l.namespaces[len(l.namespaces)-1]
		if size := id % len(replicaCounts); size == 4 || size == 7 || size == 9 {
			a.maxReplicas = 3 * a.replicas
		}
		l.apps = append(l.apps, a)
	}
	if scenario == extremes {
		l.apps[0].replicas = int32(nodes)
	}
	var next [pools]int
	for _, a := range l.apps {
		for ordinal := range int(a.replicas) {
			node := next[a.pool]%(nodes/pools)*pools + a.pool
			next[a.pool]++
			if scenario == extremes && a.id == 0 {
				node = ordinal
			}
			l.pods = append(l.pods, placedPod{a, ordinal, node})
		}
	}
	if scenario == extremes {
		l.apps[1].replicas, l.apps[4].maxReplicas = math.MaxInt32, math.MaxInt32
	}
	for _, name := range []string{"log-agent", "node-agent"} {
		a := &app{id: len(l.apps), namespace: "platform", name: name, pool: everyPool, replicas: int32(nodes)}
		l.apps = append(l.apps, a)
		for node := range nodes {
			l.pods = append(l.pods, placedPod{a, node, node})
		}
	}
	l.namespaces = append(l.namespaces, "platform")
	return l
}

func (l *layout) finishedJobs() int {
	if l.scenario == extremes {
		return 10 * l.nodes
	}
	return 0
}

// stored is an object with the directory that etcd keeps it in.
type stored struct {
	directory string
	object    interface {
		runtime.Object
		metav1.Object
	}
}

func (l *layout) objects() iter.Seq[stored] {
	return func(yield func(stored) bool) {
		more := true
		emit := func(s stored) { more = more && yield(s) }
		for i, name := range l.namespaces {
			emit(stored{"namespaces", &v1.Namespace{TypeMeta: typed("v1", "Namespace"), ObjectMeta: metadata("", name, nil)}})
			if i%5 == 1 {
				emit(stored{"resourcequotas", quota(name)})
			}
			if i%5 == 2 {
				emit(stored{"limitranges", limitRange(name)})
			}
		}
		for id := range l.nodes {
			emit(stored{"minions", node(id)})
		}
		for _, a := range l.apps {
			if a.pool == everyPool {
				emit(stored{"daemonsets", a.daemonSet()})
				continue
			}
			emit(stored{"deployments", a.deployment()})
			for age := range 1 + a.id%7 { // three old ones on average
				emit(stored{"replicasets", a.replicaSet(age)})
			}
			if a.maxReplicas > 0 {
				emit(stored{"horizontalpodautoscalers", a.hpa()})
			}
		}
		for _, p := range l.pods {
			emit(stored{"pods", p.pod()})
		}
		for i := range l.finishedJobs() {
			job, pod := finishedJob(l.apps[i%20], i, i%l.nodes)
			emit(stored{"jobs", job})
			emit(stored{"pods", pod})
		}
	}
}

func controlledBy(apiVersion, kind, namespace, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, UID: uid(namespace, name), Controller: new(true), BlockOwnerDeletion: new(true)}}
}

var appsVersion = appsv1.SchemeGroupVersion.String()
