// Package english builds the plurals, lists and sentences of causes and fixes.
package english

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Count writes a number with its noun, as in "1 pod" or "3 pods".
func Count[N int | int32 | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

// List joins items as in "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Sentences joins those that are not empty, with no full stop after the last.
func Sentences(sentences ...string) string {
	var kept []string
	for _, sentence := range sentences {
		if first, size := utf8.DecodeRuneInString(sentence); size > 0 {
			kept = append(kept, string(unicode.ToUpper(first))+strings.TrimSuffix(sentence[size:], "."))
		}
	}
	return strings.Join(kept, ". ")
}
