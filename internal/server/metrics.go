package server

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/prometheus/common/expfmt"

	"github.com/kube-headroom/kube-headroom/collector"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

// exposition is a Report's metrics, compressed once and shared by every scrape. It is an unfinished
// deflate stream, so that each scrape can end it with fresh health metrics. (A second gzip member would be
// simpler, but browsers and older curls stop after the first.)
type exposition struct {
	deflated []byte
	size     int64 // of the text
	checksum uint32
}

func expose(r *report.Report) (*exposition, error) {
	var deflated bytes.Buffer
	compressor, err := flate.NewWriter(&deflated, flate.BestSpeed)
	if err != nil {
		return nil, err
	}
	e := &exposition{}
	if err := collector.Write(io.MultiWriter(compressor, (*tally)(e)), r); err != nil {
		return nil, err
	}
	err = compressor.Flush()
	e.deflated = deflated.Bytes()
	return e, err
}

// tally keeps the size and checksum that a gzip trailer needs.
type tally exposition

func (t *tally) Write(text []byte) (int, error) {
	t.size, t.checksum = t.size+int64(len(text)), crc32.Update(t.checksum, crc32.IEEETable, text)
	return len(text), nil
}

// gzipHeader says deflate, with no name, time or system (RFC 1952, section 2.3).
var gzipHeader = []byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255}

func (e *exposition) writeGzip(w io.Writer, health []byte) error {
	var end bytes.Buffer
	if err := flate.StatelessDeflate(&end, health, true, nil); err != nil {
		return err
	}
	whole := tally(*e)
	_, _ = whole.Write(health)
	trailer := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, whole.checksum), uint32(whole.size))
	_, err := io.Copy(w, io.MultiReader(bytes.NewReader(gzipHeader), bytes.NewReader(e.deflated), &end, bytes.NewReader(trailer)))
	return err
}

func (e *exposition) writeText(w io.Writer, health []byte) error {
	_, err := io.Copy(w, io.MultiReader(io.LimitReader(flate.NewReader(bytes.NewReader(e.deflated)), e.size), bytes.NewReader(health)))
	return err
}

var textFormat = expfmt.NewFormat(expfmt.TypeTextPlain)

// serveMetrics holds only compressed bytes while it writes, so a stalled reader keeps no Report alive.
func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	s.demand.note(r.Context())
	e, err := s.exposition()
	if err != nil {
		s.fail(w, r, err)
		return
	}
	families, err := s.registry.Gather()
	if err != nil {
		s.Logger.Warn("Some of the exporter's own metrics are missing", "err", err)
	}
	var health bytes.Buffer
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&health, family); err != nil {
			s.fail(w, r, err)
			return
		}
	}
	w.Header().Set("Content-Type", string(textFormat))
	w.Header().Set("Vary", "Accept-Encoding")
	write := e.writeText
	if acceptsGzip(r) {
		w.Header().Set("Content-Encoding", "gzip")
		write = e.writeGzip
	}
	if err := write(w, health.Bytes()); err != nil {
		s.Logger.Debug("A scrape ended early", "client", r.RemoteAddr, "err", err)
	}
}

func (s *Server) exposition() (*exposition, error) {
	if a := s.state.Load().answers; a != nil {
		return a.metrics()
	}
	return &exposition{}, nil
}

func acceptsGzip(r *http.Request) bool {
	for offer := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		if name, weight, _ := strings.Cut(strings.ReplaceAll(offer, " ", ""), ";q="); name == "gzip" {
			q, err := strconv.ParseFloat(weight, 64)
			return err != nil || q > 0
		}
	}
	return false
}
