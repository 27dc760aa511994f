package collector

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/metrics.md")

// referenceHead has ~ for the backquote.
const referenceHead = `# Metrics

<!-- Written by "make generate-metrics" from the code in collector/. -->

Every metric is a gauge in base units, except the one counter, whose name ends in ~_total~. No series is per pod.

- A figure whose inputs are unsynced, denied or stale is left out. Unknown is never 0.
- Until the first full picture exists, ~/metrics~ holds only the exporter's own metrics.
- Label names are those of kube-state-metrics and kubernetes-mixin, so that queries can join on them.
- The ~resource~ label holds Kubernetes' own names. A resource that a node has none of, and that no pod on it requests, has no series.
- Virtual nodes (Fargate, virtual-kubelet) have only the first two node metrics.
- A series that is "absent when 0" exists only while there is something to count. Use ~or vector(0)~ in a sum.

The states and reasons are explained under [rollouts](rollouts.md), [HPAs](hpas.md) and [pools](pools.md).
`

func reference() string {
	var out strings.Builder
	out.WriteString(strings.ReplaceAll(referenceHead, "~", "`"))
	section := func(title, intro string, descriptions []description) {
		fmt.Fprintf(&out, "\n## %s\n\n%s\n\n| Metric | Labels | Value |\n|---|---|---|\n", title, intro)
		for _, d := range descriptions {
			labels := ""
			if len(d.Labels) > 0 {
				labels = "`" + strings.Join(d.Labels, "`, `") + "`"
			}
			fmt.Fprintf(&out, "| `%s` | %s | %s |\n", d.Name, labels, d.Help)
		}
	}
	for _, subject := range subjects {
		var descriptions []description
		for _, f := range subject.families {
			descriptions = append(descriptions, f.description)
		}
		section(subject.title, fmt.Sprintf("`--no-collector.%s` turns these off.", subject.flag), descriptions)
	}
	section("The exporter", "Beside these come `headroom_build_info` and client_golang's `go_*` and `process_*`.", healthDescriptions)
	return out.String()
}

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../docs/metrics.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if saved, err := os.ReadFile(path); err != nil || string(saved) != reference() {
		t.Errorf("%s is stale (%v): run make generate-metrics", path, err)
	}
}
