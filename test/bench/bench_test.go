package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

var (
	nodeCounts = flag.String("nodes", "50,500,5000", "cluster sizes, each a multiple of 50")
	scenario   = flag.String("scenario", mixed, mixed+" or "+extremes)
	withPeer   = flag.Bool("peer", true, "also measure kube-state-metrics")
	steady     = flag.Duration("steady", 2*time.Minute, "how long to measure under change; 0 skips it")
	relist     = flag.Bool("relist", true, "also restart the API server, and start again with paged lists")
	profiles   = flag.String("profiles", "", "directory for kube-headroom's CPU and heap profiles")
	hold       = flag.Duration("hold", 0, "measure nothing: print the kubeconfig's path and keep the cluster for this long")
)

func BenchmarkCost(b *testing.B) {
	if *scenario != mixed && *scenario != extremes {
		b.Fatalf("unknown scenario %q", *scenario)
	}
	useNewerEtcd(b)
	for size := range strings.SplitSeq(*nodeCounts, ",") {
		nodes, err := strconv.Atoi(size)
		if err != nil || nodes <= 0 || nodes%50 != 0 {
			b.Fatalf("size %q is not a multiple of 50", size)
		}
		b.Run(size, func(b *testing.B) { compare(b, newLayout(*scenario, nodes)) })
	}
}

// run is one cluster with what is needed to measure against it.
type run struct {
	*testing.B
	cluster  *controlplane.Cluster
	layout   *layout
	resample func()
}

func compare(b *testing.B, l *layout) {
	c := startCluster(b, l)
	r := run{b, c, l, serveUsage(b, c, l)}
	if *hold > 0 {
		progress("kubeconfig: %s", c.Kubeconfig)
		time.Sleep(*hold)
		return
	}
	controlplane.Product(b)
	ours, peers := figures{}, figures{}
	if *withPeer {
		progress("kube-state-metrics")
		peer := r.startUp(startPeer, peers, firstCPU, peakMemory)
		r.measureServing(peer, peers)
		peer.Kill()
	}
	progress("kube-headroom")
	headroom := r.startUp(startHeadroom, ours, firstCPU, peakMemory)
	ours[firstWait] = ours[lastWait]
	r.measureServing(headroom, ours)
	if *relist {
		progress("relist, and paged lists")
		r.measureRelist(headroom, ours)
		headroom.Kill()
		r.startUp(startHeadroom, ours, pagedCPU, pagedMemory).Kill()
		if *withPeer {
			r.startUp(startPeer, peers, pagedCPU, pagedMemory).Kill()
		}
	}
	fmt.Print(table(l, ours, peers))
}

func (r run) startUp(start func(*testing.B, *controlplane.Cluster, *layout) subject, into figures, cpu, memory figure) subject {
	began := time.Now()
	s := start(r.B, r.cluster, r.layout)
	into[series] = float64(s.waitForFullAnswer(r.B))
	into[cpu], into[memory], into[lastWait] = s.CPU(r).Seconds(), s.PeakMemory(r), time.Since(began).Seconds()
	return s
}

func (r run) measureServing(s subject, into figures) {
	var times []time.Duration
	for range 5 {
		_, took := s.scrape(r.B)
		times = append(times, took)
	}
	slices.Sort(times)
	into[scrapeTime] = times[len(times)/2].Seconds() * 1000
	if *steady == 0 {
		return
	}

	prometheus := s.startPrometheus(r.B)
	defer prometheus.Kill()
	profiled := make(chan error, 1)
	go func() { profiled <- r.saveProfiles(s) }()
	began, before, prometheusBefore := time.Now(), s.CPU(r), prometheus.CPU(r)
	const sampleInterval = 15 * time.Second // metrics-server's
	for left := *steady; left > 0; left -= sampleInterval {
		r.resample()
		churn(r.B, r.cluster, r.layout, min(left, sampleInterval), uint64(left))
	}
	millicores := func(used time.Duration) float64 { return 1000 * used.Seconds() / time.Since(began).Seconds() }
	into[steadyCPU], into[peakMemory] = millicores(s.CPU(r)-before), s.PeakMemory(r)
	into[bothCPU] = into[steadyCPU] + millicores(prometheus.CPU(r)-prometheusBefore)
	into[bothMemory] = into[peakMemory] + prometheus.PeakMemory(r)
	controlplane.Must(r, <-profiled)
}

func (r run) saveProfiles(s subject) error {
	if *profiles == "" || filepath.Base(s.Cmd.Path) != "kube-headroom" {
		return nil
	}
	for _, profile := range [][2]string{{"cpu", "profile?seconds=58"}, {"heap", "heap?gc=1"}} {
		data, err := controlplane.Get(r, "http://"+s.address+"/debug/pprof/"+profile[1])
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(*profiles, fmt.Sprintf("%s-%d.pprof", profile[0], r.layout.nodes)), []byte(data), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// measureRelist restarts the API server without streamed lists, and waits until the exporter has listed again.
func (r run) measureRelist(s subject, into figures) {
	startAPIServer(r.B, r.cluster, func() { r.cluster.RestartAPIServer("--feature-gates=WatchList=false") })
	// The outage makes it list again, and a new pod shows when that is over.
	pending := r.layout.pods[0].pod()
	pending.Name, pending.Spec.NodeName, pending.OwnerReferences, pending.Labels = "pending", "", nil, nil
	controlplane.Must(r, put(r.Context(), r.cluster.EtcdURL, stored{"pods", pending}))
	controlplane.Within(r, 5*time.Minute, func() error {
		time.Sleep(2 * time.Second)
		text, err := controlplane.Get(r, "http://"+s.address+"/metrics")
		if err == nil && (!strings.Contains(text, `headroom_unscheduled_requested{resource="pods"} 1`) || strings.Contains(text, `headroom_source_up{source="podmetrics"} 0`)) {
			err = fmt.Errorf("the new pod is not counted")
		}
		return err
	})
	s.waitForFullAnswer(r.B)
	into[relistMemory] = s.PeakMemory(r)
	r.cluster.Kubectl(r, "delete", "pod", pending.Name, "--namespace", pending.Namespace, "--wait=false")
}
