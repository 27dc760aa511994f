package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestCommittedJSONIsCurrent(t *testing.T) {
	files, err := render()
	if err != nil {
		t.Fatal(err)
	}
	if committed, _ := filepath.Glob("../*.json"); len(committed) != len(files) {
		t.Errorf("%d dashboards are generated, but these are committed: %v", len(files), committed)
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join("..", name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("dashboards/%s is not what the generator writes: run make generate-chart (%v)", name, err)
		}
	}
}

func TestPanels(t *testing.T) {
	for _, b := range []board{overview(), pools(), workload()} {
		built, err := b.build()
		if err != nil {
			t.Fatal(err)
		}
		var area, bottom uint32
		for _, entry := range built.Panels {
			p := entry.Panel
			if p == nil {
				area += 24
				continue
			}
			name := b.uid + ": " + *p.Title
			area, bottom = area+p.GridPos.W*p.GridPos.H, p.GridPos.Y+p.GridPos.H
			if p.GridPos.X+p.GridPos.W > 24 {
				t.Errorf("%s runs off the grid", name)
			}
			if p.Description == nil || *p.Description == "" {
				t.Errorf("%s has no description", name)
			}
			if base := p.FieldConfig.Defaults.Thresholds.Steps[0]; base.Value != nil || base.Color == "green" {
				t.Errorf("%s would paint No data green", name)
			}
		}
		if area != 24*bottom {
			t.Errorf("%s: panels cover %d cells of %d, so they overlap or leave holes", b.uid, area, 24*bottom)
		}
	}
}
