package faults

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

var must = controlplane.Must

// TestFaults is mostly waiting, so all of its cases run at once, whatever -parallel says.
func TestFaults(t *testing.T) {
	controlplane.Product(t)
	shared := controlplane.Start(t, controlplane.Options{})
	var cases sync.WaitGroup
	run := func(name string, test func(*testing.T, *controlplane.Cluster)) {
		cases.Go(func() { t.Run(name, func(t *testing.T) { test(t, shared) }) })
	}
	// These would disturb the others, so each has an API server of its own.
	alone := func(name string, test func(*testing.T, *controlplane.Cluster)) {
		run(name, func(t *testing.T, _ *controlplane.Cluster) {
			test(t, controlplane.Start(t, controlplane.Options{NoScheduler: true, NoControllers: true, NoKubelet: true}))
		})
	}
	alone("killed", testKilled)
	alone("frozen", testFrozen)
	alone("extensions", testExtensions)
	for name, fault := range proxyFaults {
		run(name, func(t *testing.T, c *controlplane.Cluster) { testBehindProxy(t, c, name, fault) })
	}
	run("quiet", testQuiet)
	run("quotas-denied", testQuotasDenied)
	run("pods-denied", testPodsDenied)
	run("token", testTokenRotates)
	alone("odd-objects", testOddObjects)
	cases.Go(func() { t.Run("scrapers", testScrapers) })
	cases.Wait()
}

// scene is a namespace and a node of 4 CPUs with the same name. Two pods, named one and two, ask for 1 and 2.
type scene struct {
	*testing.T
	c    *controlplane.Cluster
	name string
	e    *controlplane.Exporter
}

func newScene(t *testing.T, c *controlplane.Cluster, name string) *scene {
	c.AddNamespace(t, name)
	c.AddNode(t, controlplane.Node(name, nil, controlplane.Resources("cpu", "4", "memory", "8Gi")))
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: %s}, spec: {nodeName: %[2]s, containers: [{name: app, image: app, resources: {requests: {cpu: %d}}}]}}`
	c.Apply(t, "---\n"+fmt.Sprintf(pod, "one", name, 1)+"\n---\n"+fmt.Sprintf(pod, "two", name, 2))
	return &scene{T: t, c: c, name: name}
}

// serve starts an exporter and waits until it is ready.
func (s *scene) serve(kubeconfig string, flags ...string) {
	s.e = controlplane.Serve(s, append(flags, "--kubeconfig="+kubeconfig)...)
	s.e.WaitReady(s)
}

// check is a condition on one scrape.
type check func(controlplane.Metrics) error

func is(want float64, name string, labels ...string) check {
	return func(m controlplane.Metrics) error { return m.Expect(want, name, labels...) }
}

func absent(name string, labels ...string) check {
	return func(m controlplane.Metrics) error {
		if found := m.Select(name, labels...); len(found) > 0 {
			return fmt.Errorf("unwanted series %v", found)
		}
		return nil
	}
}

func up(want float64, source string) check { return is(want, "headroom_source_up", "source", source) }

func allUp(m controlplane.Metrics) error {
	for _, series := range m.Select("headroom_source_up") {
		if series.Value != 1 {
			return fmt.Errorf("down: %v", series.Labels)
		}
	}
	return up(1, "pods")(m)
}

func (s *scene) requested(cores float64) check {
	return is(cores/4, "headroom_node_request_ratio", "node", s.name, "resource", "cpu")
}

// look scrapes once. Whatever the fault, the scrape and /healthz must succeed.
func (s *scene) look(checks ...check) error {
	s.Helper()
	_, err := controlplane.Get(s, s.e.URL+"/healthz")
	must(s, err)
	metrics := s.e.Scrape(s)
	for _, c := range checks {
		if err := c(metrics); err != nil {
			return err
		}
	}
	return nil
}

func (s *scene) within(limit time.Duration, checks ...check) {
	s.Helper()
	controlplane.Within(s, limit, func() error {
		err := s.look(checks...)
		if err != nil {
			time.Sleep(time.Second / 2) // a dozen cases scrape at once
		}
		return err
	})
}

func (s *scene) eventually(checks ...check) {
	s.Helper()
	s.within(controlplane.Patience, checks...)
}

func (s *scene) throughout(length time.Duration, checks ...check) {
	s.Helper()
	for start := time.Now(); time.Since(start) < length; time.Sleep(time.Second) {
		if err := s.look(checks...); err != nil {
			s.Fatalf("after %v: %v", time.Since(start).Round(time.Second), err)
		}
	}
}

func (s *scene) wantLogged(times int, part string) {
	s.Helper()
	if log := s.e.Output(); strings.Count(log, part) != times {
		s.Errorf("want %q %d times in:\n%s", part, times, log)
	}
}

// addWorkload adds a Deployment that fits on the node, with an HPA whose metric lacks its request.
func (s *scene) addWorkload() {
	s.c.Apply(s, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeSelector: {kubernetes.io/hostname: %s}
      containers: [{name: app, image: app, resources: {requests: {memory: 1Gi}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
`, s.name), "--namespace="+s.name)
}

func (s *scene) rolloutIs(state string) check {
	return is(1, "headroom_rollout_state", "namespace", s.name, "workload", "web", "state", state)
}
