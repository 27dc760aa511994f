package cli

import (
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"

	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

func TestPromtoolAcceptsTheMetricsAndSIGTERMEndsCleanly(t *testing.T) {
	promtool, demo := cp.Program(t, "promtool"), cp.Serve(t, "--demo")
	demo.WaitFor(t, 1, "headroom_rollout_state", "workload", "wiki", "state", "blocked")
	text, err := cp.Get(t, demo.URL+"/metrics")
	cp.Must(t, err)
	if got := cp.Run(t, text, promtool, "check", "metrics"); got.ExitCode != 0 || got.Stdout+got.Stderr != "" {
		t.Errorf("promtool: %+v", got)
	}

	cp.Must(t, demo.Cmd.Process.Signal(syscall.SIGTERM))
	<-demo.Done
	if state := demo.Cmd.ProcessState; !state.Success() {
		t.Errorf("after SIGTERM: %s", state)
	}
}

func TestEachCollectorSwitchesOffAlone(t *testing.T) {
	metrics := map[string]string{
		"nodes": "headroom_node_request_ratio", "containers": "headroom_containers_missing_resources",
		"rollouts": "headroom_rollout_state", "hpas": "headroom_hpa_unplaceable_replicas",
	}
	for off := range metrics {
		demo := cp.Serve(t, "--demo", "--no-collector."+off)
		demo.WaitReady(t)
		scraped := demo.Scrape(t)
		for collector, metric := range metrics {
			if served := len(scraped.Select(metric)) > 0; served == (collector == off) {
				t.Errorf("with %s off, %s served is %v", off, metric, served)
			}
		}
	}
}

func TestBasicAuthCoversMetricsAndPages(t *testing.T) {
	const hashOfSecret = "$2a$04$LrPbS3R/HrRnA.gRfDv/tu0qMXIYqQxCfs0AVltA.Q5rKpzqSB5TG" // bcrypt
	address := cp.FreeAddress(t)
	config := cp.WriteFile(t, "web.yaml", "basic_auth_users: {ann: '"+hashOfSecret+"'}")
	daemon := cp.Spawn(t, cp.Product(t), "--demo", "--web.listen-address", address, "--web.config.file", config)
	for _, path := range []string{"/metrics", "/", "/nodes"} {
		daemon.WaitUntil(t, func() error {
			_, err := cp.Get(t, "http://ann:secret@"+address+path)
			return err
		})
		if _, err := cp.Get(t, "http://"+address+path); err == nil || !strings.Contains(err.Error(), "401") {
			t.Errorf("%s without a password: %v", path, err)
		}
	}
}

func TestTCPProbesOfATLSPortAreNoWarning(t *testing.T) {
	address, keys := cp.FreeAddress(t), cp.NewKeyPair(t)
	config := cp.WriteFile(t, "web.yaml", fmt.Sprintf("tls_server_config: {cert_file: %q, key_file: %q}", keys.CertFile, keys.KeyFile))
	daemon := cp.Spawn(t, cp.Product(t), "--demo", "--web.listen-address", address, "--web.config.file", config, "--log.level=debug")
	for sent, level := range map[string]string{"": "level=DEBUG", "GET / HTTP/1.0\r\n\r\n": "level=WARN"} {
		var probe net.Conn
		daemon.WaitUntil(t, func() (err error) {
			probe, err = new(net.Dialer).DialContext(t.Context(), "tcp", address)
			return err
		})
		_, err := io.WriteString(probe, sent)
		cp.Must(t, err)
		cp.Must(t, probe.Close())
		daemon.WaitUntil(t, func() error {
			for line := range strings.Lines(daemon.Output()) {
				if strings.Contains(line, probe.LocalAddr().String()) && strings.Contains(line, level) {
					return nil
				}
			}
			return fmt.Errorf("no line with %s after sending %q", level, sent)
		})
	}
}
