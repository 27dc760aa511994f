package fit

import "github.com/kube-headroom/kube-headroom/internal/cluster"

// Origin says where a request of the next pod comes from.
type Origin string

// The origins.
const (
	FromTemplate   Origin = "template"
	FromLimit      Origin = "limit" // copied from a limit, as the template has no request
	FromLimitRange Origin = "limit_range"
	FromInjection  Origin = "injected"
	FromPodLevel   Origin = "pod_level" // spec.resources, which replaces the containers' sum
	FromOverhead   Origin = "overhead"  // the RuntimeClass's
)

// Part is one request that goes into the next pod's size.
type Part struct {
	Container string // empty for FromPodLevel and FromOverhead
	Role      cluster.ContainerRole
	Origin    Origin
	cluster.Amount
}
