package report

import (
	"iter"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// Share is how much of one resource is taken, out of how much there is.
type Share struct{ Part, Whole cluster.Amount }

// Ratio is not finite where there is none of the resource.
func (s Share) Ratio() float64 { return float64(s.Part.Value) / float64(s.Whole.Value) }

// Shares yields each resource that is on offer or taken. Kubelets list hugepages of every size, mostly as 0.
func Shares(taken, offered cluster.Resources) iter.Seq[Share] {
	return func(yield func(Share) bool) {
		for _, whole := range offered {
			if whole.Value > 0 && !yield(Share{cluster.Amount{Name: whole.Name, Value: taken.Get(whole.Name)}, whole}) {
				return
			}
		}
		for _, part := range taken {
			if part.Value > 0 && offered.Get(part.Name) == 0 && !yield(Share{part, cluster.Amount{Name: part.Name}}) {
				return
			}
		}
	}
}

// Fullest is the highest ratio among the resources on offer.
func Fullest(taken, offered cluster.Resources) float64 {
	fullest := 0.0
	for share := range Shares(taken, offered) {
		if share.Whole.Value > 0 {
			fullest = max(fullest, share.Ratio())
		}
	}
	return fullest
}
