package watch

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

var errMalformed = errors.New("malformed protobuf")

// mask says, by field number, what to keep of a protobuf message. A nil mask keeps all of it.
type mask []fieldRule

type fieldRule struct {
	keep  bool
	inner mask     // for a message
	keys  []string // for a map or a list of conditions: the first field of the entries to keep, if not all
}

// maskOf translates JSON names to field numbers by the struct tags of an API type.
func maskOf(t reflect.Type, fields cluster.Fields) mask {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	var m mask
	for name, inner := range fields {
		if !strings.HasPrefix(name, cluster.OfType) && !m.add(t, name, inner) {
			panic(fmt.Sprintf("watch: %v has no field %q", t, name))
		}
	}
	return m
}

func (m *mask) add(t reflect.Type, name string, inner cluster.Fields) bool {
	for field := range t.Fields() {
		tag := strings.Split(field.Tag.Get("protobuf"), ",")
		if len(tag) < 2 {
			continue
		}
		number, _ := strconv.Atoi(tag[1]) // generated code would not compile with another tag
		for len(*m) <= number {
			*m = append(*m, fieldRule{})
		}
		rule := &(*m)[number]
		switch jsonName, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case jsonName == name && field.Type.Kind() == reflect.Map:
			for key := range inner {
				rule.keys = append(rule.keys, key)
			}
		case jsonName == name:
			rule.inner = maskOf(field.Type, inner)
			for name := range inner {
				if conditionType, ok := strings.CutPrefix(name, cluster.OfType); ok {
					rule.keys = append(rule.keys, conditionType)
				}
			}
		case jsonName == "" && rule.inner.add(field.Type, name, inner):
			// JSON inlines this struct; protobuf nests it.
		default:
			continue
		}
		rule.keep = true
		return true
	}
	return false
}

// prune appends to out the fields of message that the mask keeps.
func (m mask) prune(out, message []byte) (_ []byte, err error) {
	for len(message) > 0 {
		// Most fields are short strings, and this is the hottest code at start-up.
		var number, start, end int
		if len(message) > 1 && message[0]&0x87 == byte(protowire.BytesType) && message[1] < 0x80 {
			number, start, end = int(message[0]>>3), 2, 2+int(message[1])
		} else {
			number, start, end = nextField(message)
		}
		if end <= 0 || end > len(message) {
			return out, errMalformed
		}
		field := message[:end]
		message = message[end:]
		if number >= len(m) || !m[number].keep {
			continue
		}
		switch rule := &m[number]; {
		case rule.keys != nil && !slices.Contains(rule.keys, string(fieldAt(field[start:], mapKeyField))):
		case rule.inner != nil && start < end:
			if out, err = rule.inner.pruneNested(out, number, field[start:]); err != nil {
				return out, err
			}
		default:
			out = append(out, field...)
		}
	}
	return out, nil
}

// pruneNested writes the length after the value, into room kept for it. Protobuf allows a varint to be
// longer than it need be, and four bytes hold maxObjectBytes several times over.
func (m mask) pruneNested(out []byte, number int, value []byte) ([]byte, error) {
	out = append(protowire.AppendTag(out, protowire.Number(number), protowire.BytesType), 0, 0, 0, 0)
	start := len(out)
	out, err := m.prune(out, value)
	n := len(out) - start
	out[start-4], out[start-3], out[start-2], out[start-1] = byte(n)|0x80, byte(n>>7)|0x80, byte(n>>14)|0x80, byte(n>>21)
	return out, err
}

// nextField returns the number of a message's first field, and where its value starts and ends. Only a
// string or a message has a value here. The end is negative if the field is malformed.
func nextField(message []byte) (number, start, end int) {
	field, wireType, start := protowire.ConsumeTag(message)
	if start < 0 {
		return 0, 0, -1
	}
	var value []byte
	var size int
	if wireType == protowire.BytesType {
		value, size = protowire.ConsumeBytes(message[start:])
	} else {
		size = protowire.ConsumeFieldValue(field, wireType, message[start:])
	}
	if size < 0 {
		return 0, 0, -1
	}
	return int(field), start + size - len(value), start + size
}

// eachField visits a message's fields until one fails.
func eachField(message []byte, visit func(number int, value []byte) error) error {
	for len(message) > 0 {
		number, start, end := nextField(message)
		if end < 0 {
			return errMalformed
		}
		if err := visit(number, message[start:end]); err != nil {
			return err
		}
		message = message[end:]
	}
	return nil
}

// fieldAt follows field numbers down through nested messages. It returns nil if one is missing.
func fieldAt(message []byte, path ...int) []byte {
	for len(path) > 0 {
		if len(message) == 0 {
			return nil
		}
		number, start, end := nextField(message)
		switch {
		case end < 0:
			return nil
		case number == path[0]:
			message, path = message[start:end], path[1:]
		default:
			message = message[end:]
		}
	}
	return message
}
