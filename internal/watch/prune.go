package watch

import (
	"encoding/binary"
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
	keys  []string // for a map: the entries to keep, if not all
}

// maskOf translates JSON names to field numbers by the struct tags of an API type.
func maskOf(t reflect.Type, fields cluster.Fields) mask {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	var m mask
	for name, inner := range fields {
		if !m.add(t, name, inner) {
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
func (m mask) prune(out, message []byte) ([]byte, error) {
	for len(message) > 0 {
		number, value, size := nextField(message)
		if size < 0 {
			return out, errMalformed
		}
		field := message[:size]
		message = message[size:]
		if number >= len(m) || !m[number].keep {
			continue
		}
		switch rule := &m[number]; {
		case rule.inner != nil && value != nil:
			// The pruned value is no longer than the original, so its length fits in as many bytes.
			out = append(out, field[:size-len(value)]...)
			start := len(out)
			var err error
			if out, err = rule.inner.prune(out, value); err != nil {
				return out, err
			}
			_, _, tagSize := protowire.ConsumeTag(field)
			putPaddedVarint(out[start-(size-len(value)-tagSize):start], len(out)-start)
		case rule.keys == nil || slices.Contains(rule.keys, string(fieldAt(value, 1))):
			out = append(out, field...)
		}
	}
	return out, nil
}

// putPaddedVarint fills all of room with n. Protobuf allows a varint to be longer than it need be.
func putPaddedVarint(room []byte, n int) {
	for i := range room {
		room[i] = byte(n&0x7f) | 0x80
		n >>= 7
	}
	room[len(room)-1] &^= 0x80
}

// nextField returns the number and size of a message's first field, and its value if that is a string
// or a message. The size is negative if the field is malformed.
func nextField(message []byte) (number int, value []byte, size int) {
	// Nearly every field has a one-byte tag and a length, and this is the hottest code at start-up.
	if tag := message[0]; tag < 0x80 && protowire.Type(tag&7) == protowire.BytesType {
		length, n := binary.Uvarint(message[1:])
		if n <= 0 || length > uint64(len(message)-1-n) { //nolint:gosec // n bytes were just read from message.
			return 0, nil, -1
		}
		size = 1 + n + int(length) //nolint:gosec // It is at most len(message).
		return int(tag >> 3), message[1+n : size], size
	}
	field, wireType, size := protowire.ConsumeField(message)
	if size > 0 && wireType == protowire.BytesType {
		_, _, tagSize := protowire.ConsumeTag(message)
		value, _ = protowire.ConsumeBytes(message[tagSize:])
	}
	return int(field), value, size
}

// fieldAt follows field numbers down through nested messages. It returns nil if one is missing.
func fieldAt(message []byte, path ...int) []byte {
	for len(path) > 0 {
		if len(message) == 0 {
			return nil
		}
		number, value, size := nextField(message)
		switch {
		case size < 0:
			return nil
		case number == path[0]:
			message, path = value, path[1:]
		default:
			message = message[size:]
		}
	}
	return message
}
