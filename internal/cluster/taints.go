package cluster

import (
	v1 "k8s.io/api/core/v1"
	corev1 "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
)

// Tolerates reports whether tolerations cover every one of the taints.
func Tolerates(tolerations []v1.Toleration, taints ...v1.Taint) bool {
	for i := range taints {
		// The API server stores Lt and Gt only where the scheduler honours them.
		if !corev1.TolerationsTolerateTaint(klog.Logger{}, tolerations, &taints[i], true) {
			return false
		}
	}
	return true
}
