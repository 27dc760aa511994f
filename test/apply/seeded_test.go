// Package apply compares what check --apply predicts with what really applying the manifests does.
package apply

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/kube-headroom/kube-headroom/internal/rollout"
	"github.com/kube-headroom/kube-headroom/test/controlplane"
	"github.com/kube-headroom/kube-headroom/test/scenario"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first change's seed")
	caseCount = flag.Int("cases", 100, "how many seeded changes to run")
)

// release is one seeded deploy, with what check said of it beforehand.
type release struct {
	workloads  []*scenario.Workload
	manifests  string
	onlyScales bool
	// pods are the UIDs of the first workload's pods beforehand.
	pods     []types.UID
	exitCode int
	verdicts []verdict
}

type verdict struct {
	Name, Reason string
	State        rollout.State
	Unchanged    bool
	Next         *verdict
}

// noWarning is only counted: where the pods of the first rollout land is partly chance.
const noWarning rollout.State = "no warning"

type results struct{ gates, verdicts, next *scenario.Tally }

func TestSeeded(t *testing.T) {
	r := results{
		gates:    scenario.NewTally("Exit status", "All finished", "One hung"),
		verdicts: scenario.NewTally("Predicted for a workload", "Finished", "Hung"),
		next:     scenario.NewTally("Predicted for the rollout after it", "Finished", "Hung"),
	}
	scenario.InBatches(t, *firstSeed, *caseCount, scenario.Generate, func(t *testing.T, w *scenario.World) {
		dump, releases := w.Dump(), map[*scenario.Case]release{}
		for _, c := range w.Cases {
			releases[c] = predict(t, w, c)
		}
		w.Play(func(c *scenario.Case) {
			// A pod that is kept and has only just turned unready is expected to recover; nothing could tell otherwise.
			if releases[c].onlyScales && c.Workload.Kind == scenario.Deployment {
				w.Recover(c.Workload)
			}
			w.Apply(t, releases[c].manifests, "--namespace="+c.Name)
		})
		for _, c := range w.Cases {
			if problems := r.compare(w, releases[c]); problems != nil {
				w.Disagree(c, dump, "-apply", "%s\n  manifests in %s", strings.Join(problems, "\n  "), w.Keep(c.Name+"-apply.yaml", []byte(releases[c].manifests)))
			}
		}
		r.compareNext(w, releases, dump)
	})
	t.Log(r.gates, r.verdicts, r.next)
	if hedged := r.verdicts.Sum(string(rollout.AtRisk), string(rollout.Unknown)); hedged > *caseCount/10+5 {
		t.Errorf("%d verdicts on %d changes are at_risk or unknown", hedged, *caseCount)
	}
}

// predict draws a deploy, writes it as a user might, and runs check on it against the live cluster.
func predict(t *testing.T, w *scenario.World, c *scenario.Case) release {
	dropNewerFields(t, w, &c.Workload.Template.Spec)
	replicas, template := c.Workload.Replicas, c.Workload.Template.DeepCopy()
	r := release{workloads: c.DrawRelease()}
	r.onlyScales = c.Workload.Replicas != replicas && equality.Semantic.DeepEqual(template, &c.Workload.Template)
	r.pods = podUIDs(w, r.workloads[0])
	for _, workload := range r.workloads {
		manifest := w.Manifest(workload, workload != c.Workload || workload.Replicas != replicas || c.Seed%2 == 0)
		if c.Seed%3 != 0 {
			delete(manifest["metadata"].(map[string]any), "namespace")
		}
		text, err := yaml.Marshal(manifest)
		controlplane.Must(t, err)
		r.manifests += "---\n" + string(text)
	}
	result := controlplane.Run(t, r.manifests, controlplane.Product(t), "check", "--kubeconfig="+w.Kubeconfig, "-n", c.Name, "--apply", "-", "-o", "json")
	var output struct{ Rollouts []verdict }
	if err := json.Unmarshal([]byte(result.Stdout), &output); err != nil {
		t.Fatalf("%v: %+v\n%s", err, result, r.manifests)
	}
	r.exitCode = result.ExitCode
	for _, workload := range r.workloads {
		i := slices.IndexFunc(output.Rollouts, func(v verdict) bool { return v.Name == workload.Name })
		if i < 0 {
			t.Fatalf("no verdict on %s: %s\n%v", workload.Name, result.Stdout, c)
		}
		r.verdicts = append(r.verdicts, output.Rollouts[i])
	}
	return r
}

func podUIDs(w *scenario.World, workload *scenario.Workload) (uids []types.UID) {
	for _, pod := range w.Pods(workload) {
		uids = append(uids, pod.UID)
	}
	return uids
}

func (v verdict) promisesToFinish() bool {
	return v.State == rollout.OK || v.State == rollout.Degraded || v.State == rollout.Preempts
}

func (v verdict) contradictedBy(finished bool) bool {
	return finished && v.State == rollout.Blocked || !finished && v.promisesToFinish()
}

func (r results) compare(w *scenario.World, release release) (problems []string) {
	all := true
	for i, workload := range release.workloads {
		v, finished := release.verdicts[i], w.Finished(workload)
		row := string(v.State)
		if v.Unchanged && v.promisesToFinish() && len(release.workloads) == 1 {
			// With no rollout to finish, the promise is that no pod is touched.
			row, finished = "unchanged", slices.Equal(release.pods, podUIDs(w, workload))
		}
		all = all && finished
		r.verdicts.Add(row, finished)
		if v.contradictedBy(finished) {
			problems = append(problems, fmt.Sprintf("predicted %+v; really finished is %v", v, finished))
		}
	}
	r.gates.Add(fmt.Sprint(release.exitCode), all)
	if promised := !slices.ContainsFunc(release.verdicts, func(v verdict) bool { return !v.promisesToFinish() }); promised != (release.exitCode == 0) {
		problems = append(problems, fmt.Sprintf("exit status %d for %+v", release.exitCode, release.verdicts))
	}
	return problems
}

// compareNext restarts each lone workload that was deployed, to test the warning about the rollout after this one.
func (r results) compareNext(w *scenario.World, releases map[*scenario.Case]release, dump scenario.Dump) {
	var restarted []*scenario.Case
	w.Play(func(c *scenario.Case) {
		if release := releases[c]; len(release.workloads) == 1 && !release.verdicts[0].Unchanged && w.Finished(release.workloads[0]) {
			restarted = append(restarted, c)
			w.Restart(release.workloads[0])
		}
	})
	for _, c := range restarted {
		next, finished := releases[c].verdicts[0].Next, w.Finished(releases[c].workloads[0])
		if next == nil {
			next = &verdict{State: noWarning}
		}
		r.next.Add(string(next.State), finished)
		if next.contradictedBy(finished) {
			w.Disagree(c, dump, "-apply", "predicted %+v for the rollout after this one; really finished is %v\n  manifests in %s",
				*next, finished, w.Keep(c.Name+"-apply.yaml", []byte(releases[c].manifests)))
		}
	}
}

// dropNewerFields keeps a manifest to what the server stores. The gate cannot know which fields an older one drops.
func dropNewerFields(t *testing.T, w *scenario.World, spec *corev1.PodSpec) {
	if !w.AtLeast(t, "1.34") {
		spec.Resources = nil
	}
	if a := spec.Affinity; a != nil && a.PodAntiAffinity != nil && !w.AtLeast(t, "1.31") {
		for i := range a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[i].MatchLabelKeys = nil
		}
	}
}
