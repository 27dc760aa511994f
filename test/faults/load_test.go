package faults

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

// The answer must be larger than a socket's buffers for a reader to block it, so this cluster is a file of many nodes.
func testScrapers(t *testing.T) {
	const nodes, scrapers, stalled = 5000, 50, 20
	var objects strings.Builder
	for i := range nodes {
		fmt.Fprintf(&objects, `{"apiVersion":"v1","kind":"Node","metadata":{"name":"node-%060d"},"status":{"allocatable":{"cpu":"4","memory":"8Gi","pods":"110"}}}`+"\n", i)
	}
	objects.WriteString(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","namespace":"a"},"spec":{"containers":[{"name":"app"}]}}`)
	e := controlplane.Serve(t, "-f", controlplane.WriteFile(t, "nodes.json", objects.String()))
	e.WaitReady(t)
	text, err := controlplane.Get(t, e.URL+"/metrics")
	must(t, err)
	size, before := float64(len(text))/(1<<20), e.PeakMemory(t)

	for range stalled {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", e.Address)
		must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		_, err = io.WriteString(conn, "GET /metrics HTTP/1.1\r\nHost: exporter\r\n\r\n")
		must(t, err)
		_, err = bufio.NewReader(conn).ReadString('\n')
		must(t, err)
	}
	var all sync.WaitGroup
	for i := range scrapers {
		all.Go(func() {
			client := &http.Client{Transport: &http.Transport{DisableCompression: i%2 == 0, DisableKeepAlives: true}, Timeout: controlplane.Patience}
			response, err := client.Get(e.URL + "/metrics") //nolint:noctx // The client has a timeout.
			if err != nil {
				t.Error(err)
				return
			}
			defer response.Body.Close()
			if n, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK || int(n) < len(text)*99/100 {
				t.Errorf("%s, %d of %d bytes, %v", response.Status, n, len(text), err)
			}
		})
	}
	all.Wait()
	// A copy of the answer for each client would be 70 times its size.
	if grown := e.PeakMemory(t) - before; size < 5 || grown > 8*size {
		t.Errorf("memory grew by %.0f MiB for an answer of %.0f MiB", grown, size)
	}
}
