package render

import (
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"café 東京":             "café 東京",
		"a\x1b[2Jb\u009b":     `a\x1b[2Jb\u009b`,
		"one\nline\r\t":       `one\nline\r\t`,
		"right\u202eleft\xff": `right\u202eleft\ufffd`,
	} {
		if got := Printable(text); got != want {
			t.Errorf("Printable(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestShellReadsBackEachWord(t *testing.T) {
	words := []string{"plain/word-1", "", "two words", "it's", `{"a":["$HOME","\\"]}`, "$(echo x)", "`echo x`", "*", "~", "a;b", "a\nb", "#"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\0' `+shellCommand(words...)).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) {
		t.Errorf("the shell read %q (%v), want %q", got, err, words)
	}
}

func TestAmount(t *testing.T) {
	for want, a := range map[string]cluster.Amount{
		"2500m": {Name: "cpu", Value: 2500}, "2": {Name: "cpu", Value: 2000},
		"512": {Name: "memory", Value: 512}, "64Mi": {Name: "memory", Value: 64 << 20}, "1.5Gi": {Name: "memory", Value: 1536 << 20},
		"15.3Gi": {Name: "ephemeral-storage", Value: 16_000_000 << 10}, "8Ei": {Name: "memory", Value: math.MaxInt64},
		"2048": {Name: "pods", Value: 2048}, "1000": {Name: "nvidia.com/gpu", Value: 1000},
	} {
		if got := amount(a); got != want {
			t.Errorf("amount(%d %s) = %s, want %s", a.Value, a.Name, got, want)
		}
	}
}
