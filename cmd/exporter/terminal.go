package main

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/kube-headroom/kube-headroom/internal/render"
)

// widestProse keeps paragraphs readable on a wide screen.
const widestProse = 120

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func terminalOf(w io.Writer) render.Terminal {
	if !isTerminal(w) {
		return render.Terminal{}
	}
	width, _, _ := term.GetSize(int(w.(*os.File).Fd())) // 0 if it has no size, which means no wrapping
	return render.Terminal{Color: os.Getenv("NO_COLOR") == "", Width: min(width, widestProse)}
}

// progressOn returns a function that rewrites one line of a terminal. The empty text clears it.
func progressOn(w io.Writer) func(text string) {
	shown, enabled := "", isTerminal(w)
	return func(text string) {
		if enabled && text != shown {
			fmt.Fprintf(w, "\r%-*s\r", len(shown), text)
			shown = text
		}
	}
}
