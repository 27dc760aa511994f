package files

import (
	"bytes"
	"maps"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// ownFields are those that this package reads, beyond the conversion's.
var ownFields = cluster.Fields{
	"metadata":  {"generateName": nil, "creationTimestamp": nil, "deletionTimestamp": nil, "deletionGracePeriodSeconds": nil},
	"status":    {"conditions": {"lastHeartbeatTime": nil}},
	"timestamp": nil,
}

var readings = sync.OnceValue(func() map[*cluster.Kind]cluster.Reading {
	all := map[*cluster.Kind]cluster.Reading{}
	for _, kind := range cluster.Kinds {
		reading := kind.Reading()
		reading.Fields, reading.Brief = union(reading.Fields, ownFields), union(reading.Brief, ownFields)
		all[kind] = reading
	}
	return all
})

func union(a, b cluster.Fields) cluster.Fields {
	if a == nil || b == nil {
		return nil
	}
	both := maps.Clone(a)
	for name, inner := range b {
		if other, ok := a[name]; ok {
			inner = union(other, inner)
		}
		both[name] = inner
	}
	return both
}

// pruner copies the wanted fields of a JSON value. Skipping text is many times cheaper than decoding it.
type pruner struct {
	dec jsontext.Decoder
	out []byte
}

// prune returns a buffer that is good until the next call.
func (p *pruner) prune(object []byte, fields cluster.Fields) ([]byte, error) {
	if fields == nil {
		return object, nil
	}
	p.dec.Reset(bytes.NewBuffer(object), lenient)
	p.out = p.out[:0]
	err := p.value(fields)
	return p.out, err
}

func (p *pruner) value(fields cluster.Fields) error {
	kind := p.dec.PeekKind()
	if fields == nil || (kind != '{' && kind != '[') {
		value, err := p.dec.ReadValue()
		p.out = append(p.out, value...)
		return err
	}
	next, end := p.value, jsontext.KindEndArray
	if kind == '{' {
		next, end = p.member, jsontext.KindEndObject
	}
	if _, err := p.dec.ReadToken(); err != nil {
		return err
	}
	p.out = append(p.out, byte(kind))
	for p.dec.PeekKind() != end {
		before := len(p.out)
		if err := next(fields); err != nil {
			return err
		}
		if len(p.out) > before {
			p.out = append(p.out, ',')
		}
	}
	p.out = append(bytes.TrimSuffix(p.out, []byte(",")), byte(end))
	_, err := p.dec.ReadToken()
	return err
}

func (p *pruner) member(fields cluster.Fields) error {
	quoted, err := p.dec.ReadValue()
	if err != nil {
		return err
	}
	name := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(name, '\\') >= 0 {
		name, _ = jsontext.AppendUnquote(nil, quoted) // invalid UTF-8 is no name of ours
	}
	inner, wanted := fields[string(name)]
	if !wanted {
		_, err := p.dec.ReadValue()
		return err
	}
	p.out = append(append(p.out, quoted...), ':')
	return p.value(inner)
}
