package files

import "github.com/kube-headroom/kube-headroom/internal/cluster"

// resolvePriorities gives hand-written pods that only name a class the priority that admission would.
// It may change them, because nothing else has seen them yet.
func resolvePriorities(pods []*cluster.Pod, saved []*cluster.PriorityClass) {
	classes := map[string]*cluster.PriorityClass{
		"system-cluster-critical": {Value: 2_000_000_000},
		"system-node-critical":    {Value: 2_000_001_000},
	}
	for _, class := range saved {
		classes[class.Name] = class
	}
	resolved := map[*cluster.Spec]*cluster.Spec{}
	for _, pod := range pods {
		class := classes[pod.Spec.PriorityClass]
		if class == nil {
			continue
		}
		if resolved[pod.Spec] == nil {
			spec := *pod.Spec
			spec.Priority, spec.NeverPreempts = class.Value, class.NeverPreempts
			resolved[pod.Spec] = &spec
		}
		pod.Spec = resolved[pod.Spec]
	}
}
