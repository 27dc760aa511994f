package page

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

// browser is one tab of headless Chromium, driven by the DevTools protocol.
type browser struct {
	socket *websocket.Conn
	calls  int

	complaints []string // what the console showed, such as a blocked style sheet
	requests   []string
}

type message struct {
	ID     int             `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  json.RawMessage `json:"error,omitempty"`
}

type params = map[string]any

func startBrowser(t *testing.T) *browser {
	t.Helper()
	address := cp.FreeAddress(t)
	// Not t.TempDir, which fails the test if a child of Chromium still writes there as it is removed.
	profile, err := os.MkdirTemp("", "chromium") //nolint:usetesting // see above
	cp.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(profile) })
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--hide-scrollbars", "--disable-sync",
		"--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage", "--user-data-dir=" + profile,
		"--remote-debugging-port=" + address[len("127.0.0.1:"):], "--remote-allow-origins=http://" + address, "about:blank",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it refuses to start as root otherwise
	}
	b := &browser{}
	cp.Spawn(t, cp.Program(t, "chromium"), args...).WaitUntil(t, func() error {
		list, err := cp.Get(t, "http://"+address+"/json/list")
		if err != nil {
			return err
		}
		var targets []struct{ Type, WebSocketDebuggerURL string }
		cp.Must(t, json.Unmarshal([]byte(list), &targets))
		for _, target := range targets {
			if target.Type == "page" {
				b.socket, err = websocket.Dial(target.WebSocketDebuggerURL, "", "http://"+address)
				return err
			}
		}
		return fmt.Errorf("no tab in %s", list)
	})
	t.Cleanup(func() { _ = b.socket.Close() })
	for _, domain := range []string{"Page", "Log", "Network"} {
		b.call(t, domain+".enable", params{})
	}
	return b
}

func (b *browser) send(t *testing.T, method string, arguments params) {
	t.Helper()
	b.calls++
	encoded, err := json.Marshal(arguments)
	cp.Must(t, err)
	cp.Must(t, websocket.JSON.Send(b.socket, message{ID: b.calls, Method: method, Params: encoded}))
}

// await reads messages up to the wanted one, and notes the events on the way.
func (b *browser) await(t *testing.T, wanted func(message) bool) message {
	t.Helper()
	cp.Must(t, b.socket.SetReadDeadline(time.Now().Add(time.Minute)))
	for {
		var m message
		cp.Must(t, websocket.JSON.Receive(b.socket, &m))
		if m.Error != nil {
			t.Fatalf("the browser answered %s", m.Error)
		}
		switch m.Method {
		case "Log.entryAdded":
			b.complaints = append(b.complaints, string(m.Params))
		case "Network.requestWillBeSent":
			b.requests = append(b.requests, decode[struct{ Request struct{ URL string } }](t, m.Params).Request.URL)
		}
		if wanted(m) {
			return m
		}
	}
}

func decode[T any](t *testing.T, encoded json.RawMessage) (value T) {
	t.Helper()
	cp.Must(t, json.Unmarshal(encoded, &value))
	return value
}

func (b *browser) call(t *testing.T, method string, arguments params) json.RawMessage {
	t.Helper()
	b.send(t, method, arguments)
	return b.await(t, func(m message) bool { return m.ID == b.calls }).Result
}

func loaded(m message) bool { return m.Method == "Page.loadEventFired" }

func (b *browser) open(t *testing.T, url string) {
	t.Helper()
	b.send(t, "Page.navigate", params{"url": url})
	b.await(t, loaded)
}

// click clicks the first element that matches, and waits for the page that it leads to.
func (b *browser) click(t *testing.T, selector string) {
	t.Helper()
	if len(b.texts(t, selector)) == 0 {
		t.Fatalf("there is no %s to click", selector)
	}
	b.send(t, "Runtime.evaluate", params{"expression": fmt.Sprintf("document.querySelector(%q).click()", selector)})
	b.await(t, loaded)
}

func evaluate[T any](t *testing.T, b *browser, expression string) T {
	t.Helper()
	answer := decode[struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}](t, b.call(t, "Runtime.evaluate", params{"expression": expression, "returnByValue": true}))
	if answer.ExceptionDetails != nil {
		t.Fatalf("%s threw %s", expression, answer.ExceptionDetails)
	}
	return answer.Result.Value
}

// texts is what a reader sees of each element that matches.
func (b *browser) texts(t *testing.T, selector string) []string {
	t.Helper()
	return evaluate[[]string](t, b, fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.innerText.trim())", selector))
}

type screen struct {
	name, scheme  string
	width, height int
}

func (b *browser) emulate(t *testing.T, s screen) {
	t.Helper()
	b.call(t, "Emulation.setDeviceMetricsOverride", params{"width": s.width, "height": s.height, "deviceScaleFactor": 1, "mobile": false})
	b.call(t, "Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": s.scheme}}})
}

// screenshot saves a PNG of the page down to a height, given as an expression, if -screenshots names a folder.
func (b *browser) screenshot(t *testing.T, name, height string) {
	t.Helper()
	if *screenshots == "" {
		return
	}
	size := evaluate[params](t, b, "({x: 0, y: 0, scale: 1, width: innerWidth, height: "+height+"})")
	picture := decode[struct{ Data []byte }](t, b.call(t, "Page.captureScreenshot", params{"captureBeyondViewport": true, "clip": size}))
	cp.Must(t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture.Data, 0o644))
}
