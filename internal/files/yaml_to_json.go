package files

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// jsonWriter turns parsed YAML into the JSON that kubectl would send. The YAML library's own decoder
// cannot: it takes quadratic time over a mapping's keys, rewrites dates, and has no limit in bytes.
type jsonWriter struct {
	rawObject
	budget      int // what is left, of bytes written and other work
	calls       int
	lastKeyWins bool
	fault       *yaml.Node // where an error was found
}

func (s *splitter) toJSON(node *yaml.Node, cutter *listCutter) (rawObject, error) {
	allowed := int(min(maxObjectBytes, freeExpansion+maxExpansion*s.input.total-s.expanded))
	w := jsonWriter{budget: allowed, lastKeyWins: s.manifests}
	err := w.value(node, 0)
	s.expanded += int64(allowed - w.budget + len(w.json))
	if w.fault != nil {
		s.at.line = cutter.original(w.fault.Line)
	}
	return w.rawObject, err
}

func (w *jsonWriter) check(depth int) error {
	switch {
	case len(w.json) > w.budget:
		return errExpansion
	case depth > maxDepth:
		return errTooDeep
	}
	return nil
}

func (w *jsonWriter) fail(node *yaml.Node, err error) error {
	w.fault = node
	return err
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (w *jsonWriter) value(node *yaml.Node, depth int) error {
	if err := w.check(depth); err != nil {
		return err
	}
	switch node = resolved(node); node.Kind {
	case yaml.MappingNode:
		w.json = append(w.json, '{')
		if err := w.members(node, map[string]int{}, depth); err != nil {
			return err
		}
		w.json = append(w.json, '}')
	case yaml.SequenceNode:
		w.json = append(w.json, '[')
		for i, item := range node.Content {
			if i > 0 {
				w.json = append(w.json, ',')
			}
			if err := w.value(item, depth+1); err != nil {
				return err
			}
		}
		w.json = append(w.json, ']')
	default:
		return w.scalar(node)
	}
	return nil
}

// members writes the entries of a mapping, then those that it merges in with "<<". The first value of
// a key wins; written says which call gave it.
func (w *jsonWriter) members(mapping *yaml.Node, written map[string]int, depth int) error {
	w.budget--
	w.calls++
	call := w.calls
	if err := w.check(depth); err != nil {
		return err
	}
	var merged []*yaml.Node
	for _, i := range w.order(mapping) {
		key, value := resolved(mapping.Content[i]), mapping.Content[i+1]
		w.budget -= 1 + len(key.Value)/8
		from, repeated := written[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			return w.fail(key, errors.New("a key is not text; is this a template that has not been rendered?"))
		case key.Tag == "!!merge" && resolved(value).Kind == yaml.SequenceNode:
			merged = append(merged, resolved(value).Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case repeated && from == call && (!w.lastKeyWins || depth == 0):
			return w.fail(key, repeatedKey(key))
		case !repeated:
			if len(written) > 0 {
				w.json = append(w.json, ',')
			}
			written[key.Value] = call
			w.text(key.Value)
			w.json = append(w.json, ':')
			if i > 0 && isEmpty(mapping.Content[i-1]) {
				w.afterEmpty = append(w.afterEmpty, key.Value)
			}
			if err := w.value(value, depth+1); err != nil {
				return err
			}
		}
	}
	for _, other := range merged {
		if resolved(other).Kind != yaml.MappingNode {
			return w.fail(other, errors.New(`"<<" merges something that is not a mapping`))
		}
		if err := w.members(resolved(other), written, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// order gives the positions of a mapping's keys. Charts often repeat a nested key, and kubectl takes the last.
func (w *jsonWriter) order(mapping *yaml.Node) []int {
	positions := make([]int, len(mapping.Content)/2)
	for i := range positions {
		positions[i] = 2 * i
	}
	if w.lastKeyWins {
		slices.Reverse(positions)
	}
	return positions
}

func repeatedKey(key *yaml.Node) error {
	return fmt.Errorf(`the key %q is repeated; has indentation or a "---" been lost?`, key.Value)
}

func isEmpty(node *yaml.Node) bool { return node.Tag == "!!null" && node.Value == "" }

func (w *jsonWriter) text(value string) {
	w.json, _ = jsontext.AppendQuote(w.json, value) // the parser has refused invalid UTF-8
}

// kubectl reads YAML 1.1, in which these are booleans too.
var (
	trueWords  = []string{"y", "Y", "yes", "Yes", "YES", "on", "On", "ON"}
	falseWords = []string{"n", "N", "no", "No", "NO", "off", "Off", "OFF"}
)

func (w *jsonWriter) scalar(node *yaml.Node) error {
	short := node.Style == 0 && len(node.Value) <= len("yes")
	switch tag := node.Tag; {
	case tag == "!!null":
		w.json = append(w.json, "null"...)
	case short && slices.Contains(trueWords, node.Value):
		w.json = append(w.json, "true"...)
	case short && slices.Contains(falseWords, node.Value):
		w.json = append(w.json, "false"...)
	case tag == "!!bool" || tag == "!!int" || tag == "!!float":
		w.budget -= len(node.Value)
		var value any
		if err := node.Decode(&value); err != nil {
			return w.fail(node, err)
		}
		if number, isFloat := value.(float64); !isFloat {
			w.json = fmt.Append(w.json, value)
		} else if math.IsInf(number, 0) || math.IsNaN(number) {
			w.text(node.Value)
		} else {
			w.json = jsontext.AppendFloat(w.json, number, 64)
		}
	default:
		w.text(node.Value)
	}
	return nil
}
