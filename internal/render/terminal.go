package render

import (
	"bufio"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/kube-headroom/kube-headroom/internal/report"
)

// Terminal says what the output can show. The zero Terminal is a pipe or a file.
type Terminal struct {
	Color bool
	Width int // at which prose is wrapped; 0 for never
}

// The tones that only a terminal has.
const (
	bold  tone = "bold"
	faint tone = "faint"
)

var colors = map[tone]string{bad: "1;31", warning: "33", info: "36", good: "32", bold: "1", faint: "2"}

// printer is the one way to a terminal, and escapes all that passes through it.
type printer struct {
	Terminal
	out *bufio.Writer // keeps its first error until Flush
}

func (t Terminal) printer(w io.Writer) *printer { return &printer{t, bufio.NewWriter(w)} }

func (p *printer) write(text string, t tone) {
	text = Printable(text)
	if p.Color && t != plain && text != "" {
		text = "\x1b[" + colors[t] + "m" + text + "\x1b[0m"
	}
	_, _ = p.out.WriteString(text)
}

func (p *printer) pad(columns int) { p.write(strings.Repeat(" ", columns), plain) }

func (p *printer) newline() { _ = p.out.WriteByte('\n') }

// line writes cells two spaces apart, leaving out the empty ones.
func (p *printer) line(indent int, cells ...cell) {
	for _, c := range cells {
		if c.Text != "" {
			p.pad(indent)
			p.write(c.Text, c.Tone)
			indent = 2
		}
	}
	p.newline()
}

// paragraph writes a coloured label, then text that wraps under its own start.
func (p *printer) paragraph(indent int, label cell, text string) {
	p.pad(indent)
	p.write(label.Text, label.Tone)
	indent += width(label.Text)
	column := indent
	for i, word := range strings.Split(text, " ") {
		switch {
		case i == 0:
		case p.Width > 0 && column+1+width(word) > p.Width:
			p.newline()
			p.pad(indent)
			column = indent
		default:
			p.pad(1)
			column++
		}
		p.write(word, plain)
		column += width(word)
	}
	p.newline()
}

func width(text string) int { return utf8.RuneCountInString(Printable(text)) }

// widestColumn keeps one long name from pushing every row aside.
const widestColumn = 64

func (p *printer) table(indent int, t *table) {
	head, widths := make([]cell, len(t.Head)), make([]int, len(t.Head))
	for i, title := range t.Head {
		head[i] = cell{Text: strings.ToUpper(title), Tone: faint}
	}
	rows := append([][]cell{head}, t.Rows...)
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], min(width(c.Text), widestColumn))
		}
	}
	for _, row := range rows {
		gap := indent
		for i, c := range row {
			p.pad(gap)
			p.write(c.Text, c.Tone)
			gap = max(widths[i]-width(c.Text), 0) + 2
		}
		p.newline()
	}
}

var fixLabel = cell{Text: "Fix: ", Tone: good}

// Explain writes the arithmetic behind one object, and its fixes.
func (t Terminal) Explain(w io.Writer, subject *report.Subject, offer Offer) error {
	p := t.printer(w)
	title := Name(subject.Ref)
	if subject.Namespace != "" {
		title += " in " + subject.Namespace
	}
	p.line(0, cell{Text: title, Tone: bold})
	for _, s := range offer.explain(subject) {
		p.newline()
		p.line(0, cell{Text: s.Title, Tone: bold}, s.State, cell{Text: s.Reason})
		for i, b := range s.Blocks {
			if i > 0 && (b.Heading != "" || b.Table != nil || s.Blocks[i-1].Table != nil) && s.Blocks[i-1].Heading == "" {
				p.newline()
			}
			p.block(b)
		}
	}
	return p.out.Flush()
}

func (p *printer) block(b block) {
	switch {
	case b.Heading != "":
		p.line(2, cell{Text: b.Heading, Tone: bold})
	case b.Text != "":
		p.paragraph(2, cell{}, b.Text)
	case b.Fix != "":
		p.paragraph(2, fixLabel, b.Fix)
	case b.Table != nil:
		p.table(4, b.Table)
	case b.Code != "":
		for line := range strings.SplitSeq(b.Code, "\n") {
			p.line(2+width(fixLabel.Text), cell{Text: line, Tone: info})
		}
	}
}
