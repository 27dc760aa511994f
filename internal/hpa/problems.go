package hpa

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// fault is one reason why one metric cannot be computed.
type fault struct {
	reason    Reason
	container string
	shape     shape  // the pods at fault, if it is known which
	message   string // the controller's words, if they are the evidence
	outdated  bool   // the next revision does not have it
}

// faultKey is what tells one Problem from another.
type faultKey struct {
	reason    Reason
	container string
}

func (f *fault) key() faultKey { return faultKey{f.reason, f.container} }

// finding is the faults that have one reason and container, and so make one Problem.
type finding struct {
	fault   // the first of them
	metrics []*metric
	pods    int // at fault for the first metric
}

func gather(metrics []*metric, faultsOf func(*metric) []fault) []*finding {
	var findings []*finding
	byKey := map[faultKey]*finding{}
	for _, m := range metrics {
		for _, f := range faultsOf(m) {
			found := byKey[f.key()]
			if found == nil {
				found = &finding{fault: f, metrics: []*metric{m}}
				byKey[f.key()], findings = found, append(findings, found)
			}
			if found.metrics[0] == m {
				found.pods += f.shape.pods
			} else if found.metrics[len(found.metrics)-1] != m {
				found.metrics = append(found.metrics, m)
			}
		}
	}
	return findings
}

func (f *finding) problem(reason Reason, advice Advice) Problem {
	p := Problem{Reason: reason, Container: f.container, Advice: advice}
	for _, m := range f.metrics {
		p.Metrics = append(p.Metrics, m.Index)
	}
	return p
}

// list joins one word for each of the finding's metrics, without repeats.
func (f *finding) list(word func(*metric) string) string {
	const longest = 5
	var words []string
	for _, m := range f.metrics {
		if w := word(m); len(words) < longest && !slices.Contains(words, w) {
			words = append(words, w)
		}
	}
	return strings.Join(words, " and ")
}

func (f *finding) names() string {
	return f.list(func(m *metric) string { return cmp.Or(m.Name, "metric "+strconv.Itoa(m.Index)) })
}

func (s *subject) problems(metrics []*metric) []Problem {
	var problems []Problem
	if s.blocker != nil {
		problems = append(problems, *s.blocker)
	} else if s.status.able.Reason == "FailedUpdateScale" && !strings.Contains(s.status.able.Message, "the object has been modified") {
		// A conflict is left out: the controller's next try resolves it.
		problems = append(problems, *s.scaleFailure("change"))
	}
	someWork := slices.ContainsFunc(metrics, func(m *metric) bool { return m.Availability == Available })
	for _, f := range gather(metrics, func(m *metric) []fault { return m.faults }) {
		problem := f.problem(f.reason, s.advise(f))
		if someWork {
			problem.Cause = strings.TrimSuffix(problem.Cause, ".") + "; the other metrics can add replicas, but the HPA will not scale down."
		}
		problems = append(problems, problem)
	}
	return problems
}

func (s *subject) warnings(metrics []*metric) []Problem {
	var warnings []Problem
	for _, f := range gather(metrics, func(m *metric) []fault { return m.nextFaults }) {
		reason := NextRolloutMissingRequest
		switch f.reason {
		case ContainerNotFound:
			reason = NextRolloutContainerNotFound
		case ZeroRequest:
			reason = NextRolloutZeroRequest
		default:
		}
		warnings = append(warnings, f.problem(reason, s.advise(f)))
	}
	if foreign := s.foreignPods(metrics); foreign != nil && !s.idle() {
		warnings = append(warnings, *foreign)
	}
	return warnings
}

func (s *subject) advise(f *finding) Advice {
	names := f.names()
	var cause, fix string
	switch f.reason {
	case MissingRequest:
		cause = fmt.Sprintf("There is no %s request on %s%s, so utilization cannot be computed", names, describeContainer(f.container), s.where(f))
		fix = s.requestFix(f)
	case ZeroRequest:
		cause = fmt.Sprintf("The %s request is zero%s, so utilization cannot be computed", names, s.where(f))
		fix = fmt.Sprintf("Request more than zero %s, or use an AverageValue target, which needs no request.", names)
	case ContainerNotFound:
		cause = fmt.Sprintf("The %s metric is for container %s, which is not running%s", names, f.container, s.where(f))
		fix = s.containerFix(f)
	case MetricsAPIUnavailable:
		apis := f.list(func(m *metric) string { return string(m.api()) })
		cause = fmt.Sprintf("The controller gets no answer for %s from %s", names, apis)
		fix = fmt.Sprintf("Install or repair the server behind %s; kubectl get apiservices shows its state.", apis)
	case NoSamples:
		cause, fix = s.noSamples(f)
	case NoPods:
		cause = fmt.Sprintf("No pod matches the selector of %s, so %s cannot be computed", nameOf(s.target.Ref), names)
		fix = "Find out from the target's events why it has no pods."
	case InvalidMetric:
		cause = fmt.Sprintf("The entry for %s in spec.metrics lacks a positive target that suits its type, or has an invalid selector", names)
		fix = "Correct the entry: a resource needs averageUtilization or averageValue, Pods needs averageValue, and Object needs the field that target.type names."
	default:
		cause = fmt.Sprintf("The controller could not compute %s", names)
		fix = fmt.Sprintf("Read the cause in the HPA's events: kubectl describe hpa %s -n %s.", s.hpa.Name, s.hpa.Namespace)
	}
	if f.message != "" {
		cause += ": " + quoted(f.message)
	}
	return Advice{cause + ".", fix}
}

func (s *subject) requestFix(f *finding) string {
	set := fmt.Sprintf("Give %s a %s request", describeContainer(f.container), f.names())
	pod := f.shape.first
	switch {
	case f.shape.foreign && pod.Finished():
		return fmt.Sprintf("Delete the finished pod %s. So that the next one does no harm, keep %q from matching its labels.", pod.Name, s.target.selector)
	case f.shape.foreign:
		return fmt.Sprintf("%s in %s, or change that pod's labels so that %q no longer matches it.", set, s.describePod(pod), s.target.selector)
	case f.outdated && pod.Finished():
		return fmt.Sprintf("Delete the finished pod %s; new pods have the request.", pod.Name)
	case f.outdated:
		return fmt.Sprintf("Replace the old pods, by finishing or restarting the rollout of %s; new pods do not have this fault.", nameOf(s.target.Ref))
	case s.target.workload != nil && f.container != "" && s.target.workload.Template.Spec.Container(f.container) == nil:
		return set + " where it is injected, as the template does not have it, or use a ContainerResource metric for the app's container alone."
	case f.metrics[0].Container == "" && pod != nil && len(runningNames(pod.Spec)) > 1:
		return set + ", or use a ContainerResource metric for the app's container alone."
	default:
		return set + ", or use an AverageValue target, which needs none."
	}
}

func (s *subject) containerFix(f *finding) string {
	switch pod := f.shape.first; {
	case pod == nil:
		return "Set containerResource.container to the name of a container that every selected pod runs."
	case f.outdated:
		return fmt.Sprintf("Finish or restart the rollout of %s; new pods have the container.", nameOf(s.target.Ref))
	default:
		return fmt.Sprintf("Set containerResource.container to one of %s, or add the container to the pod.", strings.Join(runningNames(pod.Spec), ", "))
	}
}

func (s *subject) noSamples(f *finding) (cause, fix string) {
	m := f.metrics[0]
	switch {
	case f.container != "":
		return fmt.Sprintf("Container %s has no sample%s, and this version of the controller then gives up on %s", f.container, s.where(f), f.names()),
			"Find out why the container is not running in that pod."
	case m.Pods != nil:
		return fmt.Sprintf("No pod has a usable sample of %s (%d with none, %d not yet ready, %d terminating or failed)", f.names(), m.Pods.Missing, m.Pods.Unready, m.Pods.Ignored),
			"Get the pods running and ready; if they are, check that metrics-server can reach their nodes."
	case m.isResource():
		return "The metrics API has no usable sample of " + f.names(), "Get the pods running and ready; if they are, check that metrics-server can reach their nodes."
	default:
		return "The metrics adapter gives no value for " + f.names(), "Check the metric's name and selector against the adapter's rules, and that its source has data."
	}
}

// where names the pods at fault, as the end of a clause.
func (s *subject) where(f *finding) string {
	switch pod := f.shape.first; {
	case pod == nil:
		return ""
	case pod.Name == "" || pod.Planned && !f.shape.foreign:
		return " in the next pods of " + nameOf(s.target.Ref)
	case f.pods > 1:
		return fmt.Sprintf(" in %s and %d more", s.describePod(pod), f.pods-1)
	default:
		return " in " + s.describePod(pod)
	}
}

// describePod adds what a reader would not expect of a selected pod: that it has finished, or has another owner.
func (s *subject) describePod(pod *cluster.Pod) string {
	text := "pod " + pod.Name
	if pod.Finished() || pod.Phase == v1.PodPending {
		text = string(pod.Phase) + " " + text
	}
	if owner := s.Controller(pod); owner != s.target.Ref && owner.Name != "" {
		text += " of " + nameOf(owner)
	}
	return text
}

func describeContainer(name string) string {
	if name == "" {
		return "some container"
	}
	return "container " + name
}

func runningNames(spec *cluster.Spec) []string {
	var names []string
	for i := range spec.Containers {
		if c := &spec.Containers[i]; c.Role != cluster.Init {
			names = append(names, c.Name)
		}
	}
	return names
}

// quoted cites the controller, without its preamble and within reason.
func quoted(message string) string {
	return fmt.Sprintf("%.400q", strings.TrimPrefix(message, "the HPA was unable to compute the replica count: "))
}
