package server

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/kube-headroom/kube-headroom/internal/render"
)

// pagesAtOnce keeps visitors from starving scrapes and evaluations of memory and CPU.
const pagesAtOnce = 2

// view picks one page of a site.
type view func(*render.Site, url.Values) render.Page

func (s *Server) routePages(mux *http.ServeMux) {
	policy := render.ContentSecurityPolicy()
	for path, view := range map[string]view{
		"/{$}": (*render.Site).Findings, "/workloads": (*render.Site).Workloads, "/hpas": (*render.Site).HPAs,
		"/nodes": (*render.Site).Nodes, "/explain": (*render.Site).Explain,
	} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			s.demand.note(r.Context())
			var html bytes.Buffer
			status, err := s.renderPage(&html, r, view)
			if r.Context().Err() != nil {
				return
			}
			if err != nil {
				s.fail(w, r, err)
				return
			}
			header := w.Header()
			header.Set("Content-Type", "text/html; charset=utf-8")
			header.Set("Content-Security-Policy", policy)
			header.Set("X-Content-Type-Options", "nosniff")
			header.Set("Referrer-Policy", "no-referrer")
			header.Set("Cache-Control", "no-store")
			w.WriteHeader(status)
			_, _ = html.WriteTo(w) // a visitor who has left needs no answer
		})
	}
}

// renderPage gives up its slot and the Report before a byte is sent, so a slow reader holds neither.
func (s *Server) renderPage(html *bytes.Buffer, r *http.Request, view view) (status int, err error) {
	select {
	case s.pageSlots <- struct{}{}:
		defer func() { <-s.pageSlots }()
	case <-r.Context().Done():
		return 0, r.Context().Err()
	}
	st := s.state.Load()
	page := render.Notice(http.StatusServiceUnavailable, "No answers yet", "There is no full picture of the cluster yet. If this lasts, the log says why.")
	if st.answers != nil {
		page = view(st.answers.site(), r.URL.Query())
		page.AsOf = slices.MinFunc([]time.Time{st.current, st.answers.judgedAt}, time.Time.Compare)
	}
	for source, up := range s.Source.Up() {
		if !up {
			page.Down = append(page.Down, source)
		}
	}
	slices.Sort(page.Down)
	return cmp.Or(page.Status, http.StatusOK), page.Write(html)
}
