package render

import (
	"regexp"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	ct "github.com/kube-headroom/kube-headroom/internal/clustertest"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

// blockedReport has one Deployment whose 600m pod finds 400m free.
func blockedReport(name string) *report.Report {
	var w ct.World
	w.Node("a", "1")
	w.Run(w.Deployment(name, 1, "600m"), "a")
	return report.Build(w.Snapshot(), report.Options{}, ct.Now)
}

func TestClusterTextCannotDriveTheTerminal(t *testing.T) {
	const name = "web\x1b]0;title\a\nNo failing findings."
	r := blockedReport(name)
	for _, terminal := range []Terminal{{}, {Color: true, Width: 80}} {
		var out strings.Builder
		for _, err := range []error{
			terminal.Check(&out, r.Check(nil, nil)),
			terminal.Explain(&out, r.Subject("deployment", cluster.Key{Namespace: "shop", Name: name}), Offer{}),
			terminal.Explain(&out, r.Subject("node", cluster.Key{Name: "a"}), Offer{}),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
		text := regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(out.String(), "")
		if coloured := text != out.String(); coloured != terminal.Color {
			t.Errorf("%+v: coloured is %v", terminal, coloured)
		}
		if strings.ContainsAny(text, "\x1b\a") || strings.Contains(text, "\nNo failing") || !strings.Contains(text, `web\x1b]0;title\a\n`) {
			t.Errorf("%+v wrote %q", terminal, text)
		}
	}
}

func TestProseWrapsButCommandsDoNot(t *testing.T) {
	var out strings.Builder
	subject := blockedReport("web").Subject("deployment", cluster.Key{Namespace: "shop", Name: "web"})
	if err := (Terminal{Width: 60}).Explain(&out, subject, Offer{KubectlFlags: []string{"--context", "my cluster"}}); err != nil {
		t.Fatal(err)
	}
	commands := 0
	for line := range strings.SplitSeq(out.String(), "\n") {
		if strings.Contains(line, "kubectl --context 'my cluster' patch deployment/web -n shop -p '{") && strings.HasSuffix(line, "}'") {
			commands++
		} else if len(line) > 60 {
			t.Errorf("too long: %s", line)
		}
	}
	if commands == 0 {
		t.Errorf("no whole command in:\n%s", &out)
	}
}

func TestSizeNamesWhatDecidesIt(t *testing.T) {
	var w ct.World
	w.Node("a", "8")
	spec := &w.Deployment("web", 1, "100m").Spec.Template.Spec
	spec.Containers = append(spec.Containers, ct.Container("log", "cpu", "50m", "memory", "64Mi"))
	spec.InitContainers = []v1.Container{ct.Container("migrate", "cpu", "20m", "memory", "1Gi")}
	got := sizeOf(report.Build(w.Snapshot(), report.Options{}, ct.Now).Rollouts[0].Explain())
	if want := "150m cpu (app 100m + log 50m) and 1Gi memory (set by an init container)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
