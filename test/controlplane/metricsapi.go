package controlplane

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	custommetrics "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalmetrics "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// The group and version of each metrics API.
const (
	ResourceMetrics = "metrics.k8s.io/v1beta1"
	CustomMetrics   = "custom.metrics.k8s.io/v1beta2"
	ExternalMetrics = "external.metrics.k8s.io/v1beta1"
)

// MetricsAPI stands in for metrics-server and for custom and external metrics adapters. The API
// server proxies to it as to the real ones, and it serves what the test has set.
type MetricsAPI struct {
	mux *http.ServeMux

	mutex    sync.RWMutex
	nodes    []metrics.NodeMetrics
	pods     map[string][]metrics.PodMetrics // by namespace
	custom   map[metricKey][]CustomValue
	external map[metricKey][]resource.Quantity
	faults   map[string]http.HandlerFunc // by API
	requests []string
}

type metricKey struct{ namespace, name string }

// CustomValue is a custom metric's value for one object.
type CustomValue struct {
	Name   string
	Labels map[string]string
	Value  resource.Quantity
}

// StartMetricsAPI serves the given APIs, and waits until the API server passes requests on to them.
func (c *Cluster) StartMetricsAPI(t testing.TB, apis ...string) *MetricsAPI {
	t.Helper()
	m := &MetricsAPI{
		mux: http.NewServeMux(), pods: map[string][]metrics.PodMetrics{}, custom: map[metricKey][]CustomValue{},
		external: map[metricKey][]resource.Quantity{}, faults: map[string]http.HandlerFunc{},
	}
	m.route()
	pair := NewKeyPair(t, "metrics.kube-system.svc")
	certificate, err := tls.LoadX509KeyPair(pair.CertFile, pair.KeyFile)
	Must(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(m.serve))
	server.TLS, server.EnableHTTP2 = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, true
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})

	_, port, err := net.SplitHostPort(server.Listener.Addr().String())
	Must(t, err)
	caBundle, err := json.Marshal(pair.CertPEM)
	Must(t, err)
	manifests := []string{metricsService}
	for _, api := range apis {
		group, version, _ := strings.Cut(api, "/")
		manifests = append(manifests, fmt.Sprintf(metricsAPIService, group, version, port, caBundle))
	}
	c.Apply(t, strings.Join(manifests, "---"))
	for _, api := range apis {
		Eventually(t, func() error {
			return c.Client.Discovery().RESTClient().Get().AbsPath("/apis", api).Do(t.Context()).Error()
		})
	}
	return m
}

const metricsService = `
apiVersion: v1
kind: Service
metadata: {name: metrics, namespace: kube-system}
spec: {type: ExternalName, externalName: localhost}
`

const metricsAPIService = `
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: %[2]s.%[1]s}
spec:
  group: %[1]s
  version: %[2]s
  service: {name: metrics, namespace: kube-system, port: %[3]s}
  caBundle: %[4]s
  groupPriorityMinimum: 100
  versionPriority: 100
`

func (m *MetricsAPI) update(change func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	change()
}

// SetNodes replaces the samples of all nodes.
func (m *MetricsAPI) SetNodes(samples ...metrics.NodeMetrics) { m.update(func() { m.nodes = samples }) }

// SetPods replaces the samples of a namespace. Each needs its pod's labels, as selectors are matched on them.
func (m *MetricsAPI) SetPods(namespace string, samples ...metrics.PodMetrics) {
	m.update(func() { m.pods[namespace] = samples })
}

// SetCustom replaces a custom metric's values, for pods or for objects of any other kind.
func (m *MetricsAPI) SetCustom(namespace, metric string, values ...CustomValue) {
	m.update(func() { m.custom[metricKey{namespace, metric}] = values })
}

// SetExternal replaces an external metric's series. Selectors are not applied to them.
func (m *MetricsAPI) SetExternal(namespace, metric string, values ...resource.Quantity) {
	m.update(func() { m.external[metricKey{namespace, metric}] = values })
}

// SetFault has the handler, such as Unavailable or Hang, answer every request to one API. Nil ends the fault.
func (m *MetricsAPI) SetFault(api string, handler http.HandlerFunc) {
	m.update(func() { m.faults[api] = handler })
}

// Unavailable answers as a proxy does whose backend is down.
func Unavailable(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "service unavailable", http.StatusServiceUnavailable)
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// TakeRequests returns the path and query of each request since the last call.
func (m *MetricsAPI) TakeRequests() (requests []string) {
	m.update(func() { requests, m.requests = m.requests, nil })
	return requests
}

func (m *MetricsAPI) serve(w http.ResponseWriter, r *http.Request) {
	var handler http.Handler = m.mux
	m.update(func() {
		m.requests = append(m.requests, r.URL.RequestURI())
		for api, fault := range m.faults {
			if fault != nil && strings.HasPrefix(r.URL.Path, "/apis/"+api) {
				handler = fault
			}
		}
	})
	handler.ServeHTTP(w, r)
}

func (m *MetricsAPI) route() {
	for api, resources := range map[string][]metav1.APIResource{
		ResourceMetrics: {{Name: "nodes", Kind: "NodeMetrics"}, {Name: "pods", Kind: "PodMetrics", Namespaced: true}},
		CustomMetrics:   {{Name: "pods/any", Kind: "MetricValueList", Namespaced: true}},
		ExternalMetrics: {{Name: "any", Kind: "ExternalMetricValueList", Namespaced: true}},
	} {
		m.handle(api, func(*http.Request, labels.Selector) runtime.Object {
			return &metav1.APIResourceList{TypeMeta: typed("v1", "APIResourceList"), GroupVersion: api, APIResources: resources}
		})
	}
	m.handle(ResourceMetrics+"/nodes", func(*http.Request, labels.Selector) runtime.Object {
		return &metrics.NodeMetricsList{TypeMeta: typed(ResourceMetrics, "NodeMetricsList"), Items: m.nodes}
	})
	m.handle(ResourceMetrics+"/pods", m.listPods)
	m.handle(ResourceMetrics+"/namespaces/{namespace}/pods", m.listPods)
	m.handle(CustomMetrics+"/namespaces/{namespace}/{resource}/{name}/{metric}", m.listCustom)
	m.handle(ExternalMetrics+"/namespaces/{namespace}/{metric}", m.listExternal)
}

func typed(apiVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
}

func (m *MetricsAPI) handle(path string, answer func(*http.Request, labels.Selector) runtime.Object) {
	m.mux.HandleFunc("GET /apis/"+path, func(w http.ResponseWriter, r *http.Request) {
		selector, err := labels.Parse(r.URL.Query().Get("labelSelector"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		m.mutex.RLock()
		object := answer(r, selector)
		m.mutex.RUnlock()

		// A write fails only when the client has gone.
		if strings.HasPrefix(r.Header.Get("Accept"), runtime.ContentTypeProtobuf) && strings.HasPrefix(path, ResourceMetrics) {
			w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
			_ = protobuf.NewSerializer(nil, nil).Encode(object, w)
			return
		}
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		if status, failed := object.(*metav1.Status); failed {
			w.WriteHeader(int(status.Code))
		}
		_ = json.NewEncoder(w).Encode(object)
	})
}

func (m *MetricsAPI) listPods(r *http.Request, selector labels.Selector) runtime.Object {
	list := &metrics.PodMetricsList{TypeMeta: typed(ResourceMetrics, "PodMetricsList")}
	for namespace, samples := range m.pods {
		if wanted := r.PathValue("namespace"); wanted != "" && wanted != namespace {
			continue
		}
		for _, sample := range samples {
			if selector.Matches(labels.Set(sample.Labels)) {
				sample.Namespace = namespace
				list.Items = append(list.Items, sample)
			}
		}
	}
	return list
}

func (m *MetricsAPI) listCustom(r *http.Request, selector labels.Selector) runtime.Object {
	key := metricKey{r.PathValue("namespace"), r.PathValue("metric")}
	values, known := m.custom[key]
	if !known {
		return unknownMetric(key)
	}
	list := &custommetrics.MetricValueList{TypeMeta: typed(CustomMetrics, "MetricValueList")}
	for _, v := range values {
		if name := r.PathValue("name"); name == v.Name || name == custommetrics.AllObjects && selector.Matches(labels.Set(v.Labels)) {
			list.Items = append(list.Items, custommetrics.MetricValue{
				DescribedObject: corev1.ObjectReference{Namespace: key.namespace, Name: v.Name},
				Metric:          custommetrics.MetricIdentifier{Name: key.name}, Timestamp: metav1.Now(), Value: v.Value,
			})
		}
	}
	return list
}

func (m *MetricsAPI) listExternal(r *http.Request, _ labels.Selector) runtime.Object {
	key := metricKey{r.PathValue("namespace"), r.PathValue("metric")}
	values, known := m.external[key]
	if !known {
		return unknownMetric(key)
	}
	list := &externalmetrics.ExternalMetricValueList{TypeMeta: typed(ExternalMetrics, "ExternalMetricValueList")}
	for _, value := range values {
		list.Items = append(list.Items, externalmetrics.ExternalMetricValue{MetricName: key.name, Timestamp: metav1.Now(), Value: value})
	}
	return list
}

// unknownMetric is the answer of adapters that are built on custom-metrics-apiserver.
func unknownMetric(key metricKey) *metav1.Status {
	return &metav1.Status{
		TypeMeta: typed("v1", "Status"), Status: metav1.StatusFailure, Code: http.StatusNotFound,
		Reason: metav1.StatusReasonNotFound, Message: "the server could not find the metric " + key.name + " for pods",
	}
}

// Sample is a pod's sample, taken now over 15 seconds, in which each of its app containers and sidecars uses the same.
func Sample(pod *corev1.Pod, usage corev1.ResourceList) metrics.PodMetrics {
	sample := metrics.PodMetrics{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels},
		Timestamp:  metav1.Now(), Window: metav1.Duration{Duration: 15 * time.Second},
	}
	for _, c := range pod.Spec.InitContainers {
		if c.RestartPolicy != nil {
			sample.Containers = append(sample.Containers, metrics.ContainerMetrics{Name: c.Name, Usage: usage})
		}
	}
	for _, c := range pod.Spec.Containers {
		sample.Containers = append(sample.Containers, metrics.ContainerMetrics{Name: c.Name, Usage: usage})
	}
	return sample
}
