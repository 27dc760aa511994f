package hpas

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/hpa"
	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

var (
	firstSeed = flag.Int("seed", 1, "the first seed")
	caseCount = flag.Int("cases", 220, "how many random HPAs to compare; at most about 600 in a run, as the pods age")
)

const seededNamespace = metav1.NamespaceDefault

// TestSeeded has the controller work out random HPAs, first whole and then one metric at a time, as it
// logs only the largest proposal of each pass.
func TestSeeded(t *testing.T) {
	l := startLab(t, cp.Options{Controllers: hpaController, NoKubelet: true, NoScheduler: true}, 3*time.Second)
	now := time.Now().Truncate(time.Second)
	scenarios := make([]*scenario, *caseCount)
	var samples []metrics.PodMetrics
	for i := range scenarios {
		scenarios[i] = newScenario(*firstSeed+i, now)
		samples = append(samples, scenarios[i].samples...)
	}
	l.metrics.SetPods(seededNamespace, samples...)
	inParallel(t, scenarios, func(s *scenario) error { return l.createTarget(t, s) })

	var all []*autoscalingv2.HorizontalPodAutoscaler
	for _, s := range scenarios {
		all = append(all, s.hpas...)
	}
	whole, tally := l.compareRound(t, all, "")
	t.Logf("whole HPAs: %v", tally)
	for _, kind := range []string{"Resource", "ContainerResource", "Pods", "Object", "External"} {
		if *caseCount >= 200 && (tally[kind+" available"] == 0 || tally[kind+" unavailable"] == 0) {
			t.Errorf("the cases do not have %s metrics that work and that fail", kind)
		}
	}

	// Each round takes one metric from every HPA that has several.
	for index := range 3 {
		var solos []*autoscalingv2.HorizontalPodAutoscaler
		for _, s := range scenarios {
			if specs := s.hpas[0].Spec.Metrics; len(specs) > max(index, 1) && len(s.hpas) == 1 {
				solo := s.hpas[0].DeepCopy()
				solo.Spec.Metrics = specs[index : index+1]
				solos = append(solos, solo)
			}
		}
		suffix := ".metric-" + strconv.Itoa(index)
		alone, tally := l.compareRound(t, solos, suffix)
		t.Logf("metric %d alone: %v", index, tally)
		for key, d := range alone {
			key.Name = strings.TrimSuffix(key.Name, suffix)
			if among := whole[key].Metrics[index]; among.Availability != d.Metrics[0].Availability || show(among.Proposal) != show(d.Proposal) {
				t.Errorf("%s: metric %d is %s among the others, and %s alone", key.Name, index, show(among), show(d.Metrics[0]))
			}
		}
	}
}

func inParallel[T any](t *testing.T, items []T, do func(T) error) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	cp.Must(t, group.Wait())
}

func (l *lab) createTarget(t *testing.T, s *scenario) (err error) {
	ctx, apps, pods := t.Context(), l.Client.AppsV1(), l.Client.CoreV1().Pods(seededNamespace)
	switch d := s.workload; s.kind {
	case "Deployment":
		_, err = apps.Deployments(seededNamespace).Create(ctx, d, metav1.CreateOptions{})
	case "StatefulSet":
		_, err = apps.StatefulSets(seededNamespace).Create(ctx, statefulSet(d), metav1.CreateOptions{})
	default:
		spec := appsv1.ReplicaSetSpec{Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Template: d.Spec.Template}
		_, err = apps.ReplicaSets(seededNamespace).Create(ctx, &appsv1.ReplicaSet{ObjectMeta: d.ObjectMeta, Spec: spec}, metav1.CreateOptions{})
	}
	err = errors.Join(err, apps.RESTClient().Patch(types.MergePatchType).Namespace(seededNamespace).Resource(strings.ToLower(s.kind)+"s").
		Name(s.name).SubResource("status").Body(fmt.Appendf(nil, `{"status": {"replicas": %d}}`, s.activeReplicas())).Do(ctx).Error())

	for _, pod := range s.pods {
		created, createErr := pods.Create(ctx, pod, metav1.CreateOptions{})
		if createErr != nil {
			return createErr
		}
		pod.Status.QOSClass = created.Status.QOSClass
		created.Status = pod.Status
		_, statusErr := pods.UpdateStatus(ctx, created, metav1.UpdateOptions{})
		if err = errors.Join(err, statusErr); pod.DeletionTimestamp != nil {
			err = errors.Join(err, pods.Delete(ctx, pod.Name, metav1.DeleteOptions{}))
		}
	}
	for name, values := range s.custom {
		l.metrics.SetCustom(seededNamespace, name, values...)
	}
	for name, values := range s.external {
		l.metrics.SetExternal(seededNamespace, name, values...)
	}
	return err
}

// compareRound replaces all HPAs, waits until the controller has settled, and compares once.
func (l *lab) compareRound(t *testing.T, hpas []*autoscalingv2.HorizontalPodAutoscaler, suffix string) (map[cluster.Key]*hpa.Diagnosis, map[string]int) {
	client := l.Client.AutoscalingV2().HorizontalPodAutoscalers(seededNamespace)
	cp.Must(t, client.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	inParallel(t, hpas, func(h *autoscalingv2.HorizontalPodAutoscaler) error {
		h = h.DeepCopy()
		h.Name += suffix
		_, err := client.Create(t.Context(), h, metav1.CreateOptions{})
		return err
	})
	cp.Eventually(t, func() error { return unsettled(succeed(client.List(t.Context(), metav1.ListOptions{}))(t).Items) })

	snapshot, proposals := l.snapshot(t), l.loggedProposals()
	seen, blind, unsampled := diagnose(snapshot), diagnose(withoutStatus(snapshot)), diagnose(withoutSamples(snapshot))
	tally := map[string]int{"HPAs": len(snapshot.HPAs)}
	hasPods := map[string]bool{}
	for _, pod := range snapshot.Pods {
		hasPods[pod.Labels.Get("app")] = true
	}
	for _, h := range snapshot.HPAs {
		c := comparison{t: t, hpa: h, tally: tally}
		for _, m := range seen[h.Key].Metrics {
			c.flag(seen[h.Key], m.Index, "with all read")
			c.flag(unsampled[h.Key], m.Index, "without samples")
			// With the status hidden, nothing can have been copied from it. An HPA with no pods then looks like a new one.
			if isResource(m) && hasPods[h.Target.Name] && (!l.older || m.Container == "") {
				c.flag(blind[h.Key], m.Index, "without the status")
			}
			tally[fmt.Sprint(m.Type, " ", m.Availability)]++
		}
		c.values(blind[h.Key])
		c.cause(seen[h.Key])
		atUpperTolerance := func(m hpa.Metric) bool {
			return m.Current != nil && m.Current.Amount/m.Target.Amount == 1+hpa.DefaultTolerance
		}
		if !l.older || !slices.ContainsFunc(seen[h.Key].Metrics, atUpperTolerance) {
			c.proposal(seen[h.Key], proposals[h.Target.Name])
		}
	}
	return seen, tally
}

// unsettled names an HPA whose status is not yet its last.
func unsettled(hpas []autoscalingv2.HorizontalPodAutoscaler) error {
	sharing := map[autoscalingv2.CrossVersionObjectReference]int{}
	for i := range hpas {
		sharing[hpas[i].Spec.ScaleTargetRef]++
	}
	for i := range hpas {
		h := &hpas[i]
		active := condition(&h.Status, autoscalingv2.ScalingActive)
		switch {
		case condition(&h.Status, autoscalingv2.AbleToScale).Reason == "FailedGetScale" && h.Spec.ScaleTargetRef.Name == "gone":
		case active.Reason == "", (active.Reason == "AmbiguousSelector") != (sharing[h.Spec.ScaleTargetRef] > 1):
			return fmt.Errorf("%s has %s", h.Name, show(h.Status))
		}
	}
	return nil
}

var proposalLine = regexp.MustCompile(`"Proposing desired replicas".* desiredReplicas=(\d+).* scaleTarget="\w+/[\w-]+/([\w-]+)"`)

// loggedProposals returns the controller's latest proposal for each target, by name.
func (l *lab) loggedProposals() map[string]string {
	proposals := map[string]string{}
	for _, match := range proposalLine.FindAllStringSubmatch(l.ControllerManager.Output(), -1) {
		proposals[match[2]] = match[1]
	}
	return proposals
}
