package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// startCluster runs etcd and an API server that hold the layout. No controller runs, so it stays as generated.
func startCluster(b *testing.B, l *layout) *controlplane.Cluster {
	data := filepath.Join(cacheDir(b), fmt.Sprintf("data-%s-%d", l.scenario, l.nodes))
	marker, generator := filepath.Join(data, "generator"), generatorHash(b)
	saved, _ := os.ReadFile(marker) // without it the data is made anew
	if string(saved) != generator {
		controlplane.Must(b, os.RemoveAll(data))
	}
	c := controlplane.StartEtcd(b, controlplane.Options{
		NoScheduler: true, NoControllers: true, NoKubelet: true,
		EtcdFlags: []string{"--data-dir=" + data, "--max-request-bytes=16777216"},
	})
	if string(saved) != generator {
		progress("loading %d pods into etcd", len(l.pods)+l.finishedJobs())
		batch := make([]stored, 0, 128) // etcd's limit for a transaction
		for object := range l.objects() {
			if batch = append(batch, object); len(batch) == cap(batch) {
				controlplane.Must(b, put(b.Context(), c.EtcdURL, batch...))
				batch = batch[:0]
			}
		}
		controlplane.Must(b, put(b.Context(), c.EtcdURL, batch...))
	}
	progress("starting the API server")
	startAPIServer(b, c, c.StartRest)
	// A run that is cut short may leave a pod deleted, so the data counts as whole again only at the end.
	controlplane.Must(b, os.RemoveAll(marker))
	b.Cleanup(func() {
		if !b.Failed() {
			controlplane.Must(b, os.WriteFile(marker, []byte(generator), 0o600))
		}
	})
	return c
}

// startAPIServer keeps the API server from taking the memory that the peer and Prometheus need, and waits
// until it has read etcd.
func startAPIServer(b *testing.B, c *controlplane.Cluster, start func()) {
	b.Setenv("GOMEMLIMIT", "7GiB")
	start()
	controlplane.Must(b, os.Unsetenv("GOMEMLIMIT"))
	waitUntilIdle(b, c.APIServer, 0.2)
}

func generatorHash(b *testing.B) string {
	var sources []any
	for _, name := range []string{"layout_test.go", "objects_test.go", "pods_test.go"} {
		source, err := os.ReadFile(name)
		controlplane.Must(b, err)
		sources = append(sources, string(source))
	}
	return hash(sources...)
}

// etcdRequest is the part of an operation that names a key.
type etcdRequest struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value,omitempty"`
}

func (s stored) key() []byte {
	return []byte(path.Join("/registry", s.directory, s.object.GetNamespace(), s.object.GetName()))
}

// put writes objects as the API server would store them. Going through the API server would take an
// hour for the largest cluster.
func put(ctx context.Context, etcdURL string, objects ...stored) error {
	var operations []map[string]etcdRequest
	for _, s := range objects {
		var value bytes.Buffer
		if err := protobuf.NewSerializer(nil, nil).Encode(s.object, &value); err != nil {
			return err
		}
		operations = append(operations, map[string]etcdRequest{"requestPut": {s.key(), value.Bytes()}})
	}
	return transact(ctx, etcdURL, operations...)
}

func remove(ctx context.Context, etcdURL string, s stored) error {
	return transact(ctx, etcdURL, map[string]etcdRequest{"requestDeleteRange": {Key: s.key()}})
}

// transact goes through etcd's JSON gateway.
func transact(ctx context.Context, etcdURL string, operations ...map[string]etcdRequest) error {
	body, err := json.Marshal(map[string][]map[string]etcdRequest{"success": operations})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, etcdURL+"/v3/kv/txn", bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd: %s: %s", response.Status, answer)
	}
	return err
}

const changesPerSecond = 100

// churn changes random pods for so long. In turn, one restarts a container, and one is deleted, created
// again and started. Each change is one that both subjects keep.
func churn(b *testing.B, c *controlplane.Cluster, l *layout, length time.Duration, seed uint64) {
	random, start, changes := rand.New(rand.NewPCG(seed, 1)), time.Now(), 0
	change := func(write error) {
		controlplane.Must(b, write)
		changes++
		time.Sleep(time.Until(start.Add(time.Duration(changes) * time.Second / changesPerSecond)))
	}
	for changes < int(length.Seconds()*changesPerSecond) {
		restarted := l.pods[random.IntN(len(l.pods))].pod()
		restarted.Status.ContainerStatuses[0].RestartCount = int32(time.Now().UnixMilli() % 1e6)
		ready := slices.IndexFunc(restarted.Status.Conditions, func(c v1.PodCondition) bool { return c.Type == v1.PodReady })
		restarted.Status.Conditions[ready].LastTransitionTime = metav1.Now()
		change(put(b.Context(), c.EtcdURL, stored{"pods", restarted}))

		replaced := l.pods[random.IntN(len(l.pods))].pod()
		pending := replaced.DeepCopy()
		pending.Spec.NodeName, pending.Status = "", v1.PodStatus{Phase: v1.PodPending}
		change(remove(b.Context(), c.EtcdURL, stored{"pods", replaced}))
		change(put(b.Context(), c.EtcdURL, stored{"pods", pending}))
		change(put(b.Context(), c.EtcdURL, stored{"pods", replaced}))
	}
	if late := time.Since(start) - length; late > length/10 {
		progress("WARNING: the changes ended %v late; the machine is too busy for these figures", late)
	}
}

// serveUsage starts a metrics API with a sample for every node and live pod. It returns a function that takes
// new samples, which differ from the last as real ones would.
func serveUsage(b *testing.B, c *controlplane.Cluster, l *layout) (resample func()) {
	api := c.StartMetricsAPI(b, controlplane.ResourceMetrics)
	pods := map[string][]metrics.PodMetrics{}
	for _, p := range l.pods {
		usage := resources("cpu", fmt.Sprintf("%dn", 20_000_000+p.id*3701+p.ordinal*999_983), "memory", fmt.Sprintf("%dKi", 150_000+p.ordinal*131))
		pods[p.namespace] = append(pods[p.namespace], controlplane.Sample(p.pod(), usage))
	}
	resample = func() {
		now := metav1.Now()
		for namespace, samples := range pods {
			samples = slices.Clone(samples)
			for i := range samples {
				samples[i].Timestamp = now
			}
			api.SetPods(namespace, samples...)
		}
		nodes := make([]metrics.NodeMetrics, l.nodes)
		for id := range nodes {
			usage := resources("cpu", fmt.Sprintf("%dm", 2000+(id+now.Second())%999), "memory", "12Gi")
			nodes[id] = metrics.NodeMetrics{ObjectMeta: metav1.ObjectMeta{Name: nodeName(id)}, Timestamp: now, Usage: usage}
		}
		api.SetNodes(nodes...)
	}
	resample()
	return resample
}
