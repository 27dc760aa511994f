package collector

import "github.com/kube-headroom/kube-headroom/internal/report"

var containerFamilies = []family{{
	describe("containers_missing_resources", workloadLabels, []string{"container", "resource", "setting"},
		"Containers in the workload's live pods that have no such request or limit. Absent when 0."),
	func(r *report.Report, s *series) {
		for _, m := range r.Missing {
			s.ofWorkload(m.Workload)
			s.add(float64(m.Count), m.Container, string(m.Resource), string(m.Setting))
		}
	},
}}
