// Package render shows a Report to people and programs: as a table, as text, as JSON and as a page.
package render

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/english"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

// none fills a cell that has no figure.
const none = "-"

// Printable escapes whatever a terminal would act on or hide, line breaks included.
func Printable(text string) string {
	hidden := func(r rune) bool { return !strconv.IsPrint(r) || r == utf8.RuneError }
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if hidden(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

var plainWord = regexp.MustCompile(`^[\w./:,@-][\w./:,@=-]*$`)

// shellCommand joins words so that a POSIX shell splits them the same way.
func shellCommand(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Name spells an object as kubectl takes it, without its namespace.
func Name(ref cluster.Ref) string {
	if ref.GroupKind == report.HPAKind {
		return "hpa/" + ref.Name
	}
	return ref.Type() + "/" + ref.Name
}

// Arguments spells an object as kubectl and explain take it.
func Arguments(ref cluster.Ref) string {
	if ref.Namespace == "" {
		return shellCommand(Name(ref))
	}
	return shellCommand(Name(ref), "-n", ref.Namespace)
}

// amount writes bytes to about three figures, and everything else exactly.
func amount(a cluster.Amount) string {
	if a.Name == v1.ResourceCPU {
		return a.String()
	}
	inBytes := a.Name == v1.ResourceMemory || a.Name == v1.ResourceEphemeralStorage || strings.HasPrefix(string(a.Name), v1.ResourceHugePagesPrefix)
	if !inBytes || a.Value < 1024 {
		return strconv.FormatInt(a.Value, 10)
	}
	value, units := float64(a.Value)/1024, "KMGTPE"
	for ; value >= 1024; value /= 1024 {
		units = units[1:]
	}
	precision := 100.0
	if value >= 100 {
		precision = 1
	} else if value >= 10 {
		precision = 10
	}
	return strconv.FormatFloat(math.Round(value*precision)/precision, 'f', -1, 64) + units[:1] + "i"
}

// amountIn writes one resource of a set, or none if it has no entry.
func amountIn(resources cluster.Resources, name v1.ResourceName) string {
	if value, ok := resources.Lookup(name); ok {
		return amount(cluster.Amount{Name: name, Value: value})
	}
	return none
}

// amounts writes a set as in "180m cpu and 64Mi memory", without its zeros and pod slots.
func amounts(resources cluster.Resources) string {
	var items []string
	for _, a := range resources {
		if a.Value > 0 && a.Name != v1.ResourcePods {
			items = append(items, amount(a)+" "+string(a.Name))
		}
	}
	return english.List(items)
}

func percent(share report.Share) string {
	if share.Whole.Value == 0 {
		return none
	}
	return fmt.Sprintf("%.0f%%", 100*share.Ratio())
}

// prose joins sentences and ends the last.
func prose(sentences ...string) string {
	if text := english.Sentences(sentences...); text != "" {
		return text + "."
	}
	return ""
}

// optional writes a figure that may be unknown.
func optional[T any](value *T) string {
	if value == nil {
		return none
	}
	return fmt.Sprint(*value)
}
