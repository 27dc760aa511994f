package controlplane

import (
	"maps"
	"path/filepath"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// KubeconfigFor writes a kubeconfig for a bearer token and returns its path.
// The address is c.Address, or that of a TCP proxy in front of it.
func (c *Cluster) KubeconfigFor(t testing.TB, address, token string) string {
	t.Helper()
	const name = "test"
	path := filepath.Join(t.TempDir(), "kubeconfig")
	Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + address, CertificateAuthorityData: c.Serving.CertPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path))
	return path
}

// Token returns a bearer token for an existing ServiceAccount, which has only the rights that RBAC gives it.
func (c *Cluster) Token(t testing.TB, namespace, serviceAccount string) string {
	t.Helper()
	request, err := c.Client.CoreV1().ServiceAccounts(namespace).CreateToken(t.Context(), serviceAccount, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	Must(t, err)
	return request.Status.Token
}

// TryKubectl runs the real kubectl as an administrator.
func (c *Cluster) TryKubectl(t testing.TB, args ...string) Result {
	t.Helper()
	return Run(t, "", Program(t, "kubectl"), c.kubectlArgs(args...)...)
}

// Kubectl is TryKubectl for a command that has to succeed; it returns the standard output.
func (c *Cluster) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	return MustRun(t, "", Program(t, "kubectl"), c.kubectlArgs(args...)...)
}

// Apply runs kubectl apply on YAML or JSON manifests, with any further arguments.
func (c *Cluster) Apply(t testing.TB, manifests string, args ...string) {
	t.Helper()
	MustRun(t, manifests, Program(t, "kubectl"), append(c.kubectlArgs("apply", "--filename=-"), args...)...)
}

func (c *Cluster) kubectlArgs(args ...string) []string {
	return append([]string{"--kubeconfig=" + c.Kubeconfig, "--cache-dir=" + c.Kubeconfig + ".cache"}, args...)
}

// AddNamespace creates a namespace.
func (c *Cluster) AddNamespace(t testing.TB, name string) {
	t.Helper()
	_, err := c.Client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	Must(t, err)
}

// AddNode creates a node with its status; see Node.
func (c *Cluster) AddNode(t testing.TB, node *corev1.Node) {
	t.Helper()
	_, err := c.Client.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
	Must(t, err)
}

// Node describes a Ready Linux node with its hostname label, and 110 pod slots
// unless allocatable says otherwise. Its capacity is twice its allocatable, so
// that mistaking one for the other shows.
func Node(name string, labels map[string]string, allocatable corev1.ResourceList) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux"}},
		Status: corev1.NodeStatus{
			Allocatable: Resources("pods", "110"),
			Capacity:    corev1.ResourceList{},
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
	maps.Copy(node.Labels, labels)
	maps.Copy(node.Status.Allocatable, allocatable)
	for name, quantity := range node.Status.Allocatable {
		capacity := quantity.DeepCopy()
		capacity.Add(quantity)
		node.Status.Capacity[name] = capacity
	}
	return node
}

// Resources builds a list from names and quantities in turn: Resources("cpu", "500m", "memory", "1Gi").
func Resources(pairs ...string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for i := 0; i+1 < len(pairs); i += 2 {
		list[corev1.ResourceName(pairs[i])] = resource.MustParse(pairs[i+1])
	}
	return list
}
