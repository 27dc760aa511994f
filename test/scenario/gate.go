package scenario

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// gate tells the stand-in kubelet which bound pods may start. It holds rollouts
// part-way, and plays the one rule that no control-plane program enforces: a
// ReadWriteOnce disk is attached to one node at a time.
type gate struct {
	world   *World
	mu      sync.Mutex
	started sets.Set[types.UID]
	// allowance is how many more pods may start in each held namespace.
	allowance map[string]int
}

func newGate(w *World) *gate {
	return &gate{world: w, started: sets.New[types.UID](), allowance: map[string]int{}}
}

func (g *gate) hold(namespace string, allowance int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.allowance[namespace] = allowance
}

func (g *gate) release(namespace string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.allowance, namespace)
}

func (g *gate) mayStart(pod *corev1.Pod) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.started.Has(pod.UID) {
		return true
	}
	allowance, held := g.allowance[pod.Namespace]
	if held && allowance == 0 || g.waitsForDisk(pod) {
		return false
	}
	if held {
		g.allowance[pod.Namespace]--
	}
	g.started.Insert(pod.UID)
	return true
}

func (g *gate) waitsForDisk(pod *corev1.Pod) bool {
	for _, name := range claimsOf(pod) {
		// Until the mirror shows this pod bound, the next one to ask would overlook it.
		if seen, ok := g.world.pods.get(pod.Namespace, pod.Name); !ok || seen.UID != pod.UID || seen.Spec.NodeName == "" {
			return true
		}
		claim, ok := g.world.claims.get(pod.Namespace, name)
		if ok && claim.Spec.AccessModes[0] == corev1.ReadWriteOnce && slices.ContainsFunc(g.world.pods.in(pod.Namespace), func(other *corev1.Pod) bool {
			return g.started.Has(other.UID) && other.Spec.NodeName != pod.Spec.NodeName && slices.Contains(claimsOf(other), name)
		}) {
			return true
		}
	}
	return false
}

func claimsOf(pod *corev1.Pod) []string {
	var names []string
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}
