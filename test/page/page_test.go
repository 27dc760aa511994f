// Package page tests the findings page in a real browser.
package page

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	cp "github.com/kube-headroom/kube-headroom/test/controlplane"
)

var screenshots = flag.String("screenshots", "", "folder in which to save a picture of each page on each screen")

var screens = []screen{{"light", "light", 1360, 800}, {"dark", "dark", 1360, 800}, {"phone", "light", 360, 740}}

var demoPages = map[string]string{
	"findings":  "/",
	"workloads": "/workloads",
	"hpas":      "/hpas",
	"nodes":     "/nodes",
	"workload":  "/explain?kind=deployment&namespace=shop&name=web",
	"hpa":       "/explain?kind=horizontalpodautoscaler&namespace=media&name=transcoder",
	"node":      "/explain?kind=node&name=workers-1",
}

func TestPage(t *testing.T) {
	b, demo := startBrowser(t), cp.Serve(t, "--demo")
	demo.WaitReady(t)
	t.Run("is readable on every screen", func(t *testing.T) { testScreens(t, b, demo) })
	b.emulate(t, screens[0])
	b.open(t, demo.URL)
	b.screenshot(t, "first-screen", "document.querySelectorAll('.finding')[5].getBoundingClientRect().bottom")
	t.Run("searches and filters", func(t *testing.T) { testSearch(t, b, demo) })
	t.Run("draws what the metrics say", func(t *testing.T) { testBars(t, b, demo) })
	t.Run("pages through nodes and keeps odd names as text", func(t *testing.T) { testOddCluster(t, b) })

	if len(b.complaints) > 0 {
		t.Errorf("the console shows %s", b.complaints)
	}
	for _, url := range b.requests {
		if !strings.HasPrefix(url, "http://127.0.0.1:") && !strings.HasPrefix(url, "data:") {
			t.Errorf("a page fetched %s", url)
		}
	}
}

// lowContrast lists the texts under WCAG's 4.5 to 1. A canvas blends the backgrounds behind each.
const lowContrast = `(() => {
  const canvas = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
  const luminance = colors => {
    for (const color of colors) { canvas.fillStyle = color; canvas.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(v => v / 255).map(v => v <= .04045 ? v / 12.92 : ((v + .055) / 1.055) ** 2.4);
    return .2126 * r + .7152 * g + .0722 * b + .05;
  };
  const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : ['white'];
  return [...document.querySelectorAll('body *:not(option)')].filter(e => [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim())).filter(e => {
    const back = luminance(behind(e)), front = luminance([getComputedStyle(e).color]);
    return Math.max(back, front) / Math.min(back, front) < 4.5;
  }).map(e => e.innerText);
})()`

const tooWide = "document.documentElement.scrollWidth > innerWidth"

func testScreens(t *testing.T, b *browser, demo *cp.Exporter) {
	backgrounds := map[string]string{}
	for name, path := range demoPages {
		b.open(t, demo.URL+path)
		for _, s := range screens {
			b.emulate(t, s)
			if evaluate[bool](t, b, tooWide) {
				t.Errorf("%s is wider than the %s screen", name, s.name)
			}
			if faint := evaluate[[]string](t, b, lowContrast); len(faint) > 0 {
				t.Errorf("%s has faint text on the %s screen: %q", name, s.name, faint)
			}
			backgrounds[s.scheme] = evaluate[string](t, b, "getComputedStyle(document.body).backgroundColor")
			b.screenshot(t, name+"-"+s.name, "document.documentElement.scrollHeight")
		}
	}
	if backgrounds["light"] == backgrounds["dark"] {
		t.Errorf("the background is %s in both schemes", backgrounds["dark"])
	}
}

func testSearch(t *testing.T, b *browser, demo *cp.Exporter) {
	submit := func(field, value string) {
		evaluate[string](t, b, fmt.Sprintf("document.querySelector('[name=%s]').value = %q", field, value))
		b.click(t, "button")
	}
	expect := func(want ...string) {
		t.Helper()
		if got := b.texts(t, ".finding h3 a"); !slices.Equal(got, want) {
			t.Errorf("the findings are %q, want %q", got, want)
		}
	}
	b.open(t, demo.URL)
	b.click(t, ".tile.error")
	submit("namespace", "tools")
	expect("tools / deployment/wiki")
	submit("q", "no-such-thing")
	expect()
	b.click(t, "form a")
	submit("q", "DB-Proxy billing")
	expect("billing / hpa/invoices")
	b.click(t, ".finding h3 a")
	if text := b.texts(t, "main")[0]; !strings.Contains(text, "missing_request") || !strings.Contains(text, "db-proxy") {
		t.Errorf("the HPA's page does not name its fault:\n%s", text)
	}
}

func testBars(t *testing.T, b *browser, demo *cp.Exporter) {
	b.open(t, demo.URL+"/nodes?q=workers-1")
	metrics := demo.Scrape(t)
	for class, metric := range map[string]string{"requested": "headroom_node_request_ratio", "used": "headroom_node_usage_ratio"} {
		want, err := metrics.Value(metric, "node", "workers-1", "resource", "cpu")
		cp.Must(t, err)
		got := evaluate[float64](t, b, fmt.Sprintf(
			"(bar => bar.getBoundingClientRect().width / bar.parentElement.getBoundingClientRect().width)(document.querySelector('.node rect.%s'))", class))
		if math.Abs(got-want) > 0.01 {
			t.Errorf("the %s bar fills %.3f, and %s is %.3f", class, got, metric, want)
		}
	}
}

func testOddCluster(t *testing.T, b *browser) {
	const nodes, odd = 230, `<b id="odd">&amp;'?name=x#</b>`
	var saved strings.Builder
	for i := range nodes {
		fmt.Fprintf(&saved, `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "%s%d"}, "status": {"allocatable": {"cpu": "1", "pods": "9"}}}`+"\n",
			strings.Repeat("n", 200), i)
	}
	fmt.Fprintf(&saved, `{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "app", "image": "app", "args": ["hush-arg"], "env": [{"name": "A", "value": "hush-env"}]}]},
		"metadata": {"name": "p", "annotations": {"a": "hush-note"}, "ownerReferences": [{"apiVersion": "a/v1", "kind": "Thing", "name": %q, "uid": "1", "controller": true}]}}`, odd)
	exporter := cp.Serve(t, "-f", cp.WriteFile(t, "cluster.json", saved.String()))
	exporter.WaitReady(t)
	b.emulate(t, screens[2])

	b.open(t, exporter.URL)
	b.click(t, ".more a")
	b.click(t, ".finding h3 a")
	if got := b.texts(t, "h1")[0]; got != "default / thing/"+odd || len(b.texts(t, "#odd")) > 0 {
		t.Errorf("the odd name shows as %q", got)
	}
	if strings.Contains(evaluate[string](t, b, "document.documentElement.outerHTML"), "hush") {
		t.Error("the page shows an argument, an environment value or an annotation")
	}

	b.click(t, "nav [href=nodes]")
	if evaluate[bool](t, b, tooWide) {
		t.Error("long names make the page wider than a phone")
	}
	seen, pages := b.texts(t, ".node a"), 1
	for ; len(b.texts(t, "[rel=next]")) > 0; pages++ {
		b.click(t, "[rel=next]")
		seen = append(seen, b.texts(t, ".node a")...)
	}
	slices.Sort(seen)
	if shown := len(seen); pages < 2 || shown != nodes || len(slices.Compact(seen)) != nodes {
		t.Errorf("%d pages show %d nodes, want each of %d once over several pages", pages, shown, nodes)
	}
}
