package hpa

import "fmt"

func (s *subject) atMax(d *Diagnosis) *AtMax {
	limit := s.hpa.MaxReplicas
	const raise = "Raise maxReplicas, or give each pod more capacity."
	switch {
	case *s.replicas < limit || s.idle():
		return nil
	case s.hpa.MinReplicas >= limit:
		return &AtMax{Pinned, Advice{fmt.Sprintf("Its minimum and maximum are both %d.", limit), "Nothing is wrong if a fixed size is meant."}}
	case d.Proposal != nil && *d.Proposal > limit:
		return &AtMax{WantsMore, Advice{fmt.Sprintf("Its metrics ask for %d replicas, and its maximum is %d.", *d.Proposal, limit), raise}}
	case s.status.limitedBy("TooManyReplicas"):
		return &AtMax{WantsMore, Advice{fmt.Sprintf("The controller would run more than the maximum of %d replicas.", limit), raise}}
	case d.Proposal != nil || s.status.completed():
		return &AtMax{Content, Advice{fmt.Sprintf("It is at its maximum of %d replicas, and no metric asks for more.", limit), "Raise maxReplicas if load may grow."}}
	default:
		return nil
	}
}

func (s *subject) growth() *Growth {
	extra := int64(s.hpa.MaxReplicas) - int64(*s.replicas)
	if extra <= 0 {
		return &Growth{}
	}
	if s.planner == nil {
		return nil
	}
	count, reason, known := s.planner.Unplaceable(s.target.Ref, s.target.newest(), extra)
	if !known {
		return nil
	}
	return &Growth{Extra: extra, Unplaceable: min(count, extra), Reason: reason, Short: max(count-extra, 0)}
}
