package render

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"sync"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/english"
)

var (
	//go:embed page/*.html
	pageFiles embed.FS
	//go:embed page/style.css
	style string
)

// ContentSecurityPolicy lets a page use its own style sheet and nothing else. There is no script.
func ContentSecurityPolicy() string {
	digest := sha256.Sum256([]byte(style))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) +
		"'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
}

// templates are parsed on first use, which check and explain never reach.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(style) }, //nolint:gosec // our own embedded file
		"name":  Name, "arguments": Arguments, "link": explainLink, "prose": prose,
		"amount": amount, "percent": percent, "barWidth": barWidth, "count": english.Count[int],
	}).ParseFS(pageFiles, "page/*.html"))
})

// Page is ready to be written.
type Page struct {
	Status   int // 0 for 200
	Title    string
	View     any // what its template takes
	template string

	// For the server to fill in.
	AsOf time.Time        // the moment that the answers describe
	Down []cluster.Source // those that are not readable now
}

// Notice is a page with one paragraph.
func Notice(status int, title, text string) Page {
	return Page{Status: status, Title: title, template: "notice", View: text}
}

// Write writes the page as HTML.
func (p Page) Write(w io.Writer) error { return templates().ExecuteTemplate(w, p.template, p) }
