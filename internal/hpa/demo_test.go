package hpa

import (
	"strings"
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/files"
)

func TestDemoIncidents(t *testing.T) {
	snapshot, err := files.Demo()
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]*Diagnosis{}
	for _, d := range Diagnose(cluster.NewIndex(snapshot), nil, Options{Tolerance: DefaultTolerance}, snapshot.SavedAt) {
		byName[d.Name] = d
	}
	take := func(name, want string) *Diagnosis {
		t.Helper()
		d := byName[name]
		if d == nil || brief(d) != want {
			t.Fatalf("%s: want %q, got %s", name, want, toJSON(t, d))
		}
		delete(byName, name)
		return d
	}

	take("invoices", "broken 0 missing_request:db-proxy")

	// Three pods at p% of an 80% target fit into two when 3p/80 <= 2.
	held := take("sessions", "healthy 11 held:other_metric")
	if m := held.Metrics[*held.Hold.Metric]; m.Name != "memory" || held.Hold.ShrinksAt.Amount != 53 || held.AtMax.State != Content {
		t.Errorf("want memory to hold it at its maximum until 53%%: %s", toJSON(t, held))
	}

	unsafe := take("transcoder", "healthy 1 held:stabilization unsafe:prestop_exceeds_grace")
	if victim := unsafe.ScaleDown.Victims()[0]; victim.Tied || victim.CPU.Amount < victim.CPURequest.Amount/2 {
		t.Errorf("want a busy pod to go next: %s", toJSON(t, unsafe))
	}

	for name, d := range byName {
		if d.State != Healthy || len(d.Warnings) > 0 || strings.Contains(brief(d), "unsafe") {
			t.Errorf("%s is no incident: %s", name, toJSON(t, d))
		}
	}
}
