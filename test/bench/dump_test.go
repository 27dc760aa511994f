package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

var (
	dumpNodes = flag.Int("dump-nodes", 5000, "size of the saved cluster, a multiple of 50; it has 30 pods a node")
	dumpDir   = flag.String("dump-dir", "", "directory that keeps the saved clusters between runs")
)

// BenchmarkDump times check on saved clusters, and jq on the JSON one. jq needs 6 GiB at full size.
func BenchmarkDump(b *testing.B) {
	product, jq := controlplane.Product(b), controlplane.Program(b, "jq")
	b.Run("demo", func(b *testing.B) { measureCommand(b, product, "check", "--demo") })
	b.Run("json", func(b *testing.B) { measureCommand(b, product, "check", "-f", saveDump(b, asJSON, *dumpNodes)) })
	b.Run("jq", func(b *testing.B) { measureCommand(b, jq, "empty", saveDump(b, asJSON, *dumpNodes)) })
	b.Run("yaml-tenth", func(b *testing.B) { measureCommand(b, product, "check", "-f", saveDump(b, asYAML, *dumpNodes/500*50)) })
	b.Run("yaml", func(b *testing.B) { measureCommand(b, product, "check", "-f", saveDump(b, asYAML, *dumpNodes)) })
}

func measureCommand(b *testing.B, path string, args ...string) {
	var cpu time.Duration
	var peak int64
	for b.Loop() {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(b.Context(), path, args...)
		cmd.Stderr = &stderr
		if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 { // 1 is for findings
			b.Fatalf("%v: %s", err, &stderr)
		}
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric(float64(peak)/1024, "peak-MiB") // Linux counts in KiB
	if file, err := os.Stat(args[len(args)-1]); err == nil {
		b.ReportMetric(float64(file.Size())/(1<<20), "file-MiB")
	}
}

// dumpFormat writes a List as kubectl get does.
type dumpFormat struct {
	extension, head, between, tail string
	item                           func(any) ([]byte, error)
}

var (
	asJSON = dumpFormat{
		"json", "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n        ", ",\n        ", "\n    ],\n    \"kind\": \"List\"\n}\n",
		func(object any) ([]byte, error) { return json.MarshalIndent(object, "        ", "    ") },
	}
	asYAML = dumpFormat{
		"yaml", "apiVersion: v1\nitems:\n", "", "kind: List\n",
		func(object any) ([]byte, error) { return yaml.Marshal([]any{object}) },
	}
)

func saveDump(b *testing.B, format dumpFormat, nodes int) string {
	dir := *dumpDir
	if dir == "" {
		dir = b.TempDir()
	}
	path := filepath.Join(dir, fmt.Sprintf("cluster-%d.%s", nodes, format.extension))
	if _, err := os.Stat(path); err == nil {
		return path
	}
	file, err := os.Create(path + ".part")
	controlplane.Must(b, err)
	out, before := bufio.NewWriter(file), format.head
	for s := range newLayout(mixed, nodes).objects() {
		s.object.SetManagedFields(nil) // kubectl leaves them out
		item, err := format.item(s.object)
		controlplane.Must(b, err)
		fmt.Fprintf(out, "%s%s", before, item)
		before = format.between
	}
	fmt.Fprint(out, format.tail)
	controlplane.Must(b, out.Flush())
	controlplane.Must(b, file.Close())
	controlplane.Must(b, os.Rename(file.Name(), path))
	return path
}
