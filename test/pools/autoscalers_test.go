// Package pools checks on a real control plane that the nodes which the product promises let a rollout
// finish, and that those it finds useless do not. The test plays the autoscaler: it writes the status
// and the NodePools, and creates the nodes.
package pools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
	"github.com/kube-headroom/kube-headroom/test/scenario"
)

// scaler is what manages a case's pool, which has the case's name.
type scaler string

const (
	nothing   scaler = "no autoscaler"
	groups    scaler = "Cluster Autoscaler"
	karpenter scaler = "Karpenter"
	declared  scaler = "--pool.elastic"

	zoneLabel = corev1.LabelTopologyZone
)

var poolLabels = map[scaler]string{
	nothing: "agentpool", groups: "cloud.google.com/gke-nodepool", karpenter: "karpenter.sh/nodepool", declared: "eks.amazonaws.com/nodegroup",
}

// managed is a case in a pool of its own.
type managed struct {
	*scenario.Case
	scaler scaler
	room   int // more nodes for each zone's group, or for the whole NodePool
	// limit and used, if set, replace the NodePool's CPU figures.
	limit, used int64
}

func manage(c *scenario.Case, by scaler, room int) *managed {
	m := &managed{Case: c, scaler: by, room: room}
	for _, node := range c.Nodes {
		node.Labels[poolLabels[by]] = c.Name
		node.Labels[zoneLabel] = cmp.Or(node.Labels[zoneLabel], c.Zone(0)) // in a cloud every node has one
		if by == groups {
			node.Spec.ProviderID = fmt.Sprintf("gce://project/%s/%s-%s", node.Labels[zoneLabel], m.instanceGroup(node.Labels[zoneLabel]), node.Name[len(c.Name)+1:])
		}
	}
	return m
}

// instanceGroup cuts the pool's name short, as GKE does, so that the hash alone tells groups apart.
func (m *managed) instanceGroup(zone string) string {
	return fmt.Sprintf("gke-test-%.4s-%08x", m.Name, crc32.ChecksumIEEE([]byte(zone)))
}

// zones counts the case's nodes by zone.
func (m *managed) zones() map[string]int {
	zones := map[string]int{}
	for _, node := range m.Nodes {
		zones[node.Labels[zoneLabel]]++
	}
	return zones
}

func writeStatus(t *testing.T, w *scenario.World, cases []*managed, at time.Time) {
	status := "time: " + at.UTC().Format("2006-01-02 15:04:05.999999999 -0700 MST") + "\nautoscalerStatus: Running\nnodeGroups:\n"
	for _, m := range cases {
		for zone, count := range m.zones() {
			if m.scaler == groups {
				status += fmt.Sprintf(`- name: https://www.googleapis.com/compute/v1/projects/project/zones/%s/instanceGroups/%s-grp
  health: {status: Healthy, nodeCounts: {registered: {total: %[3]d, ready: %[3]d}}, cloudProviderTarget: %[3]d, minSize: 0, maxSize: %d}
  scaleUp: {status: NoActivity}
`, zone, m.instanceGroup(zone), count, count+m.room)
			}
		}
	}
	manifest, err := json.Marshal(corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "cluster-autoscaler-status"},
		Data:       map[string]string{"status": status},
	})
	controlplane.Must(t, err)
	w.Apply(t, string(manifest))
}

// With no status subresource, a NodePool can be created with its status.
const nodePoolDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodepools.karpenter.sh}
spec:
  group: karpenter.sh
  scope: Cluster
  names: {plural: nodepools, kind: NodePool}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func (m *managed) cpus() (used, limit int64) {
	if m.limit > 0 {
		return m.used, m.limit
	}
	each := m.Nodes[0].Status.Capacity.Cpu().Value()
	return each * int64(len(m.Nodes)), each * int64(len(m.Nodes)+m.room)
}

func writeNodePools(t *testing.T, w *scenario.World, cases []*managed) {
	w.Apply(t, nodePoolDefinition)
	w.Kubectl(t, "wait", "--for=condition=Established", "crd/nodepools.karpenter.sh")
	var manifests []string
	for _, m := range cases {
		if m.scaler != karpenter {
			continue
		}
		zones := slices.Sorted(maps.Keys(m.zones()))
		if zones == nil {
			zones = []string{m.Zone(0)}
		}
		used, limit := m.cpus()
		manifests = append(manifests, fmt.Sprintf(`
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: %[1]s}
spec:
  limits: {cpu: %d}
  template:
    metadata: {labels: {%s: %[1]s}}
    spec:
      requirements:
      - {key: %[4]s, operator: In, values: [%s]}
      - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}
status:
  resources: {cpu: "%d"}
  conditions: [{type: Ready, status: "True"}]
`, m.Name, limit, scenario.CaseLabel, zoneLabel, strings.Join(zones, ", "), used))
	}
	if manifests != nil {
		w.Apply(t, strings.Join(manifests, "---"))
	}
}
