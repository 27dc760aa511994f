package render

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// search is the form above a list.
type search struct {
	Text, Hint string
	Filters    []filter
	Active     bool
}

type filter struct {
	Name, Chosen string
	Choices      []string
}

func filterOf[S ~string](name string, choices []S) filter {
	return filter{Name: name, Choices: each(choices, func(choice S) string { return string(choice) })}
}

func searchOf(query url.Values, hint string, filters ...filter) search {
	s := search{Text: query.Get("q"), Hint: hint, Filters: filters, Active: query.Get("q") != ""}
	for i := range filters {
		f := &filters[i]
		f.Chosen = query.Get(f.Name)
		s.Active = s.Active || f.Chosen != ""
		// The form shows what is in force, even once nothing matches it.
		if f.Chosen != "" && !slices.Contains(f.Choices, f.Chosen) {
			f.Choices = append(f.Choices, f.Chosen)
		}
	}
	return s
}

// searchWords bounds what one request can cost.
const searchWords = 16

// matcher returns the test that every word searched for is in one of a row's fields.
func matcher(query url.Values) func(fields ...string) bool {
	words := strings.Fields(strings.ToLower(query.Get("q")))
	words = words[:min(len(words), searchWords)]
	return func(fields ...string) bool {
		if len(words) == 0 {
			return true
		}
		text := strings.ToLower(strings.Join(fields, "/"))
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
}

type pager struct {
	First, Last, Total int
	Previous, Next     string
}

func paginate[T any](rows []T, query url.Values, size int) ([]T, pager) {
	pages := max((len(rows)+size-1)/size, 1)
	page, _ := strconv.Atoi(query.Get("page")) // anything else is the first page
	page = min(max(page, 1), pages)
	p := pager{First: (page-1)*size + 1, Last: min(page*size, len(rows)), Total: len(rows)}
	link := func(page int) string {
		other := url.Values{}
		maps.Copy(other, query)
		other.Set("page", strconv.Itoa(page))
		return "?" + other.Encode()
	}
	if page > 1 {
		p.Previous = link(page - 1)
	}
	if page < pages {
		p.Next = link(page + 1)
	}
	return rows[p.First-1 : p.Last], p
}
