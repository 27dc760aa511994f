// Package collector turns a Report into Prometheus metrics, one file a subject.
//
// The largest cluster has some 180,000 series. Gathering them as client_golang's objects would take
// longer than the scrape may and a quarter of our memory, so they are written straight from the Report.
package collector

import (
	"bufio"
	"hash/maphash"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

// description is what the reference says of one metric.
type description struct {
	Name   string
	Labels []string
	Help   string // one line, with no backslash
}

// family is a gauge, and the way to find its series in a Report.
type family struct {
	description
	collect func(*report.Report, *series)
}

// subject is one section of the reference, with the collector flag that switches it.
type subject struct {
	title, flag string
	families    []family
}

var subjects = []subject{
	{"Nodes", "nodes", nodeFamilies},
	{"Pools", "nodes", poolFamilies},
	{"Rollouts", "rollouts", rolloutFamilies},
	{"HPAs", "hpas", hpaFamilies},
	{"Containers", "containers", containerFamilies},
}

// Write writes a Report's metrics in the text exposition format.
func Write(w io.Writer, r *report.Report) error {
	s := &series{out: bufio.NewWriterSize(w, 64<<10), seed: maphash.MakeSeed(), written: map[uint64]struct{}{}}
	for _, subject := range subjects {
		for _, f := range subject.families {
			s.description = f.description
			clear(s.written)
			f.collect(r, s)
		}
	}
	return s.out.Flush()
}

// series writes the series of one family.
type series struct {
	description
	out     *bufio.Writer // keeps its first error until Flush
	seed    maphash.Seed
	written map[uint64]struct{}
	common  []string
	line    []byte
}

// of sets the leading label values of the series that follow.
func (s *series) of(values ...string) { s.common = append(s.common[:0], values...) }

var workloadLabels = []string{"namespace", "workload", "workload_type"}

// ofWorkload sets the values of workloadLabels.
func (s *series) ofWorkload(ref cluster.Ref) { s.of(ref.Namespace, ref.Name, ref.Type()) }

// add writes a series with the remaining label values. It drops one that Prometheus would refuse.
func (s *series) add(value float64, values ...string) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	line := s.line[:0]
	line = append(line, s.Name...)
	separator := byte('{')
	for i, name := range s.Labels {
		line = append(append(append(line, separator), name...), '=', '"')
		if i < len(s.common) {
			line = append(line, labelValue(s.common[i])...)
		} else {
			line = append(line, labelValue(values[i-len(s.common)])...)
		}
		line, separator = append(line, '"'), ','
	}
	identity := maphash.Bytes(s.seed, line)
	if _, repeated := s.written[identity]; repeated {
		return
	}
	if len(s.written) == 0 {
		_, _ = s.out.WriteString("# HELP " + s.Name + " " + s.Help + "\n# TYPE " + s.Name + " gauge\n")
	}
	s.written[identity] = struct{}{}
	s.line = strconv.AppendFloat(append(line, '}', ' '), value, 'g', -1, 64)
	s.line = append(s.line, '\n')
	_, _ = s.out.Write(s.line)
}

// addNonZero writes a series of a sparse family.
func (s *series) addNonZero(value float64, values ...string) {
	if value != 0 {
		s.add(value, values...)
	}
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func labelValue(text string) string {
	for i := range len(text) {
		if c := text[i]; c == '\\' || c == '"' || c == '\n' || c >= 0x80 {
			return escaper.Replace(strings.ToValidUTF8(text, "\uFFFD"))
		}
	}
	return text
}

func describe(name string, common, labels []string, help string) description {
	return description{"headroom_" + name, slices.Concat(common, labels), help}
}

func oneIf(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
