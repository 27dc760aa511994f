// Package controlplane runs a real etcd, kube-apiserver, kube-scheduler and
// kube-controller-manager on loopback for a test, with a stand-in for the
// kubelets. It also builds, runs and scrapes the product.
//
// A cluster takes several seconds to start, so share one between subtests and
// give each its own namespace and labelled nodes.
package controlplane

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Options change what a Cluster runs. The zero value runs everything.
type Options struct {
	NoScheduler, NoControllers, NoKubelet bool
	// Controllers is kube-controller-manager's --controllers. The default is all
	// but the node lifecycle controller, which would find every node dead.
	Controllers string
	// PodAge backdates the start and readiness of new pods, for rules that distrust young ones.
	PodAge time.Duration
	// MayStart, if set, keeps a bound pod Pending until it returns true. It is asked again and again, concurrently.
	MayStart func(*corev1.Pod) bool
	// These follow the harness's own flags, and so override them.
	EtcdFlags, APIServerFlags, SchedulerFlags, ControllerManagerFlags []string
}

// Cluster is a running control plane. It ends with the test that made it.
type Cluster struct {
	// Client, Config and the file Kubeconfig act as a cluster administrator, with no rate limit.
	Client     kubernetes.Interface
	Config     *rest.Config
	Kubeconfig string
	// Address is the API server's host:port, and Serving its certificate.
	Address string
	Serving KeyPair
	EtcdURL string
	// A process that is not running is nil.
	Etcd, APIServer, Scheduler, ControllerManager *Process

	t             testing.TB
	options       Options
	apiServerArgs []string
}

// Trading memory for CPU shortens every test.
var serverEnv = []string{"GOGC=200"}

// Start runs a control plane and waits until the API server is ready.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	c := StartEtcd(t, options)
	c.StartRest()
	return c
}

// StartEtcd runs etcd alone, so that a test can fill it before it calls StartRest.
func StartEtcd(t testing.TB, options Options) *Cluster {
	t.Helper()
	Program(t, "kube-apiserver") // Skip before anything has started.
	c := &Cluster{t: t, options: options, Address: FreeAddress(t), Serving: NewKeyPair(t), EtcdURL: "http://" + FreeAddress(t)}
	c.configure()

	peer := "http://" + FreeAddress(t)
	c.Etcd = SpawnEnv(t, serverEnv, Program(t, "etcd"), append([]string{
		"--data-dir=" + t.TempDir(), "--unsafe-no-fsync", "--quota-backend-bytes=8589934592",
		"--listen-client-urls=" + c.EtcdURL, "--advertise-client-urls=" + c.EtcdURL,
		"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
	}, options.EtcdFlags...)...)
	c.Etcd.WaitUntil(t, func() error {
		_, err := Get(t, c.EtcdURL+"/health")
		return err
	})
	return c
}

// configure makes the credentials and flags, which stay the same when the API server restarts.
func (c *Cluster) configure() {
	t, token := c.t, rand.Text()
	c.Kubeconfig = c.KubeconfigFor(t, c.Address, token)
	c.Config = &rest.Config{Host: "https://" + c.Address, BearerToken: token, QPS: -1, WarningHandler: rest.NoWarnings{}}
	c.Config.CAData = c.Serving.CertPEM
	client, err := kubernetes.NewForConfig(c.Config)
	Must(t, err)
	c.Client = client

	_, port, err := net.SplitHostPort(c.Address)
	Must(t, err)
	signer, frontProxy := NewKeyPair(t), NewKeyPair(t)
	c.apiServerArgs = append([]string{
		"--etcd-servers=" + c.EtcdURL,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port=" + port,
		"--tls-cert-file=" + c.Serving.CertFile, "--tls-private-key-file=" + c.Serving.KeyFile,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
		"--authorization-mode=RBAC",
		"--token-auth-file=" + WriteFile(t, "tokens.csv", token+",admin,admin,system:masters\n"),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + signer.KeyFile, "--service-account-signing-key-file=" + signer.KeyFile,
		"--proxy-client-cert-file=" + frontProxy.CertFile, "--proxy-client-key-file=" + frontProxy.KeyFile,
		"--requestheader-client-ca-file=" + frontProxy.CertFile,
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
	}, c.options.APIServerFlags...)
}

// StartRest runs all that StartEtcd left out.
func (c *Cluster) StartRest() {
	t := c.t
	t.Helper()
	c.StartAPIServer()
	common := []string{"--leader-elect=false", "--secure-port=0"}
	if !c.options.NoScheduler {
		config := WriteFile(t, "scheduler.yaml", fmt.Sprintf(schedulerConfig, c.Kubeconfig))
		args := append([]string{"--config=" + config}, common...)
		c.Scheduler = SpawnEnv(t, serverEnv, Program(t, "kube-scheduler"), append(args, c.options.SchedulerFlags...)...)
	}
	if !c.options.NoControllers {
		args := append([]string{
			"--kubeconfig=" + c.Kubeconfig, "--kube-api-qps=2000", "--kube-api-burst=4000",
			"--controllers=" + cmp.Or(c.options.Controllers, "*,-node-lifecycle-controller"),
			"--flex-volume-plugin-dir=" + t.TempDir(),
		}, common...)
		c.ControllerManager = SpawnEnv(t, serverEnv, Program(t, "kube-controller-manager"), append(args, c.options.ControllerManagerFlags...)...)
	}
	if !c.options.NoKubelet {
		startKubelet(t, c.Client, c.options)
	}
}

// NonPreemptingScheduler is a schedulerName that places pods as the default does, but never evicts for them.
const NonPreemptingScheduler = "non-preempting"

// Only the pace differs from the default scheduler: a refused pod is retried within a second.
const schedulerConfig = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 2000, burst: 4000}
podInitialBackoffSeconds: 1
podMaxBackoffSeconds: 1
profiles:
- schedulerName: default-scheduler
- schedulerName: ` + NonPreemptingScheduler + `
  plugins: {multiPoint: {disabled: [{name: DefaultPreemption}]}}
`

// StartAPIServer runs the API server, always on the same port, and waits until it is ready.
func (c *Cluster) StartAPIServer() {
	t := c.t
	t.Helper()
	c.APIServer = SpawnEnv(t, serverEnv, Program(t, "kube-apiserver"), c.apiServerArgs...)
	c.APIServer.WaitUntil(t, func() error {
		if err := c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error(); err != nil {
			return err
		}
		_, err := c.Client.CoreV1().Namespaces().Get(t.Context(), metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	})
}

// StopAPIServer kills the API server, as a crash would. etcd keeps the objects.
func (c *Cluster) StopAPIServer() {
	c.APIServer.Kill()
	c.APIServer = nil
}

// AtLeast reports whether the API server is of the given version, such as "1.34", or newer.
func (c *Cluster) AtLeast(t testing.TB, minimum string) bool {
	t.Helper()
	info, err := c.Client.Discovery().ServerVersion()
	Must(t, err)
	return version.MustParseGeneric(info.GitVersion).AtLeast(version.MustParseGeneric(minimum))
}
