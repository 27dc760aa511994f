package files

import "sync"

// batch is a run of objects on its way to a decoder. They share one buffer, which is used again:
// a copy of each would be garbage as large as the input.
type batch struct {
	text    []byte
	objects []entry[rawObject]
}

const batchBytes = 256 << 10

var batches = sync.Pool{New: func() any { return &batch{text: make([]byte, 0, batchBytes)} }}

func (b *batch) hasRoomFor(object rawObject) bool {
	return len(b.objects) == 0 || len(b.text)+len(object.json) <= batchBytes
}

// add copies the object's text.
func (b *batch) add(position int, object rawObject) {
	start := len(b.text)
	b.text = append(b.text, object.json...)
	object.json = b.text[start:]
	b.objects = append(b.objects, entry[rawObject]{position, object})
}

func (b *batch) release() {
	b.text, b.objects = b.text[:0], b.objects[:0]
	batches.Put(b)
}
