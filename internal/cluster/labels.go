package cluster

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// Labels is an immutable label set. Equal sets compare equal with ==.
type Labels struct {
	// Sorted "key=value," entries. Neither separator can occur in a valid label.
	encoded string
}

var _ labels.Labels = Labels{}

// LabelsOf packs a label map.
func LabelsOf(set map[string]string) Labels {
	if len(set) == 0 {
		return Labels{}
	}
	keys := slices.AppendSeq(make([]string, 0, 32), maps.Keys(set))
	slices.Sort(keys)
	encoded := make([]byte, 0, 1024)
	for _, key := range keys {
		encoded = appendLabel(encoded, key, set[key])
	}
	return Labels{intern(string(encoded))}
}

// All yields the labels in key order.
func (l Labels) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for rest := l.encoded; rest != ""; {
			var entry string
			entry, rest, _ = strings.Cut(rest, ",")
			key, value, _ := strings.Cut(entry, "=")
			if !yield(key, value) {
				return
			}
		}
	}
}

// Lookup returns a label's value and whether it is set.
func (l Labels) Lookup(key string) (string, bool) {
	for k, value := range l.All() {
		if k == key {
			return value, true
		}
	}
	return "", false
}

// Has reports whether the label is set.
func (l Labels) Has(key string) bool {
	_, ok := l.Lookup(key)
	return ok
}

// Get returns a label's value, or "".
func (l Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// Map returns a copy that the caller may change.
func (l Labels) Map() map[string]string { return maps.Collect(l.All()) }

// With returns the set with one label added or replaced.
func (l Labels) With(key, value string) Labels {
	encoded := make([]byte, 0, 1024)
	for k, v := range l.All() {
		if k < key {
			encoded = appendLabel(encoded, k, v)
		}
	}
	encoded = appendLabel(encoded, key, value)
	for k, v := range l.All() {
		if k > key {
			encoded = appendLabel(encoded, k, v)
		}
	}
	return Labels{string(encoded)}
}

func appendLabel(encoded []byte, key, value string) []byte {
	return append(append(append(append(encoded, key...), '='), value...), ',')
}
