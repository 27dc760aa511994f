package faults

import (
	"fmt"
	"os"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// grant lets the scene's ServiceAccounts read every required source but one, and no optional one.
func (s *scene) grant(except cluster.Source) {
	rules := ""
	for _, kind := range cluster.Kinds {
		if kind.Source != except && !kind.Optional {
			rules += fmt.Sprintf("- {apiGroups: [%q], resources: [%s], verbs: [list, watch]}\n", kind.Group, kind.Resource)
		}
	}
	s.c.Apply(s, fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %[1]s}
rules:
%[2]s
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:%[1]s"}]
`, s.name, rules))
}

func (s *scene) newToken(account string) string {
	s.c.Kubectl(s, "create", "serviceaccount", account, "--namespace", s.name)
	return s.c.Token(s, s.name, account)
}

func (s *scene) serveWithout(source cluster.Source) {
	s.grant(source)
	s.addWorkload()
	s.serve(s.c.KubeconfigFor(s, s.c.Address, s.newToken("exporter")), shortStale)
}

func testQuotasDenied(t *testing.T, c *controlplane.Cluster) {
	s := newScene(t, c, "quotas-denied")
	s.serveWithout(cluster.Quotas)
	denied := []check{
		up(0, "resourcequotas"), up(1, "pods"), s.requested(3), s.rolloutIs("unknown"),
		is(1, "headroom_hpa_problem", "namespace", s.name, "reason", "missing_request"),
		// Denied too, but the cluster does not have them.
		absent("headroom_source_up", "source", "nodepools"), absent("headroom_source_up", "source", "podmetrics"),
		absent("headroom_source_up", "source", "cluster-autoscaler-status"),
	}
	s.eventually(denied...)
	s.throughout(15*time.Second, denied...)
	s.wantLogged(1, "list and watch on resourcequotas")
	s.wantLogged(1, "level=WARN")

	s.grant("")
	s.eventually(allUp, s.rolloutIs("ok"))
}

func testPodsDenied(t *testing.T, c *controlplane.Cluster) {
	s := newScene(t, c, "pods-denied")
	c.Kubectl(t, "create", "role", "pods", "--namespace", s.name, "--verb=list,watch", "--resource=pods")
	c.Kubectl(t, "create", "rolebinding", "pods", "--namespace", s.name, "--role=pods", "--serviceaccount="+s.name+":exporter")
	s.serveWithout(cluster.Pods)
	denied := []check{
		up(0, "pods"), up(1, "nodes"), absent("headroom_node_request_ratio"), absent("headroom_node_requested"),
		absent("headroom_pool_request_ratio"), absent("headroom_rollout_fit_pods"), absent("headroom_rollout_state", "state", "ok"),
	}
	s.throughout(10*time.Second, denied...)
	s.wantLogged(1, "list and watch on pods")

	s.grant("")
	s.eventually(allUp, s.requested(3), s.rolloutIs("ok"))

	// The server checks permissions only when a watch begins.
	s.grant(cluster.Pods)
	s.within(90*time.Second, up(0, "pods"))
	s.eventually(denied...)
}

// The kubelet replaces a pod's token file in the same way. The old token then stops working.
func testTokenRotates(t *testing.T, c *controlplane.Cluster) {
	s := newScene(t, c, "token")
	s.grant("")
	tokenFile, kubeconfig := controlplane.WriteFile(t, "token", s.newToken("old")), c.KubeconfigFor(t, c.Address, "")
	config, err := clientcmd.LoadFromFile(kubeconfig)
	must(t, err)
	for _, user := range config.AuthInfos {
		user.TokenFile = tokenFile
	}
	must(t, clientcmd.WriteToFile(*config, kubeconfig))
	s.serve(kubeconfig)
	s.eventually(allUp, s.requested(3))

	must(t, os.WriteFile(tokenFile, []byte(s.newToken("new")), 0o600))
	c.Kubectl(t, "delete", "serviceaccount", "old", "--namespace", s.name)
	s.throughout(time.Minute, s.requested(3)) // by now every watch that the old token began has ended
	c.Kubectl(t, "delete", "pod", "two", "--namespace", s.name, "--wait=false")
	s.eventually(allUp, s.requested(1))
}
