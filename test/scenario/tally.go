package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Tally counts cases by row, in two columns, for a table of results.
type Tally struct {
	title   string
	columns [2]string
	rows    map[string][]int
}

// NewTally starts a table; the title heads the column of row names.
func NewTally(title, first, second string) *Tally {
	return &Tally{title: title, columns: [2]string{first, second}, rows: map[string][]int{}}
}

// Add counts one case in a row, under the first column if first is true and else under the second.
func (t *Tally) Add(row string, first bool) {
	if t.rows[row] == nil {
		t.rows[row] = make([]int, 2)
	}
	if first {
		t.rows[row][0]++
	} else {
		t.rows[row][1]++
	}
}

// Sum is the number of cases in the given rows.
func (t *Tally) Sum(rows ...string) (sum int) {
	for _, row := range rows {
		for _, count := range t.rows[row] {
			sum += count
		}
	}
	return sum
}

// String is the table in Markdown.
func (t *Tally) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n| %s | %s |\n|---|--:|--:|\n", t.title, strings.Join(t.columns[:], " | "))
	for _, row := range slices.Sorted(maps.Keys(t.rows)) {
		fmt.Fprintf(&text, "| %s | %d | %d |\n", row, t.rows[row][0], t.rows[row][1])
	}
	return text.String()
}
