package bench

import (
	"fmt"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// figure is a row of the table.
type figure string

const (
	peakMemory   figure = "Peak memory, start-up included (MiB)"
	pagedMemory  figure = "Peak memory of a start with paged lists (MiB)"
	relistMemory figure = "Peak memory after a relist (MiB)"
	series       figure = "Series"
	scrapeTime   figure = "One scrape (ms)"
	firstCPU     figure = "CPU until the first full answer (s)"
	pagedCPU     figure = "The same with paged lists (s)"
	firstWait    figure = "Wait for the first full answer (s)"
	steadyCPU    figure = "CPU under change (millicores)"
	bothCPU      figure = "With Prometheus: CPU (millicores)"
	bothMemory   figure = "With Prometheus: peak memory (MiB)"

	lastWait figure = "not shown"
)

var rows = []figure{peakMemory, pagedMemory, relistMemory, series, scrapeTime, firstCPU, pagedCPU, firstWait, steadyCPU, bothCPU, bothMemory}

type figures map[figure]float64

func (f figures) cell(row figure) string {
	value, measured := f[row]
	switch {
	case !measured:
		return ""
	case value < 1:
		return fmt.Sprintf("%.2f", value)
	case value < 100:
		return fmt.Sprintf("%.1f", value)
	}
	return message.NewPrinter(language.English).Sprintf("%.0f", value)
}

func table(l *layout, ours, peers figures) string {
	var out strings.Builder
	size, _ := l.pods[len(l.pods)/2].pod().Marshal() // generated marshallers have no failing path
	fmt.Fprintf(&out, "\n%s: %d nodes, %d pods (one is %d bytes before the server's defaults)\n\n", l.scenario, l.nodes, len(l.pods)+l.finishedJobs(), len(size))
	out.WriteString("| | kube-headroom | kube-state-metrics | Ratio |\n|---|--:|--:|--:|\n")
	for _, row := range rows {
		ratio := ""
		if ours[row] > 0 && peers[row] > 0 {
			ratio = fmt.Sprintf("1/%.1f", peers[row]/ours[row])
		}
		if ours.cell(row) != "" {
			fmt.Fprintf(&out, "| %s | %s | %s | %s |\n", row, ours.cell(row), peers.cell(row), ratio)
		}
	}
	return out.String() + "\n"
}
