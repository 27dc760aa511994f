package watch

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

const readBufferBytes = 64 << 10

var errNotAList = errors.New("the answer is not a list of Kubernetes objects")

// chunkReader reads pieces of known size, without a copy when they fit in its buffer.
type chunkReader struct {
	*bufio.Reader
	large []byte
}

func newChunkReader(body io.Reader) *chunkReader {
	return &chunkReader{Reader: bufio.NewReaderSize(body, readBufferBytes)}
}

// take returns the next size bytes, which are valid until the next read.
func (r *chunkReader) take(size uint64) ([]byte, error) {
	if size > maxObjectBytes {
		return nil, fmt.Errorf("an object of %d bytes is over the limit of %d", size, maxObjectBytes)
	}
	n := int(size)
	if n > r.Size() {
		r.large = slices.Grow(r.large[:0], n)[:n]
		_, err := io.ReadFull(r, r.large)
		return r.large, cutShort(err)
	}
	chunk, err := r.Peek(n)
	if err == nil {
		_, err = r.Discard(n)
	}
	return chunk, cutShort(err)
}

// fieldHeader reads the tag and length of a field that holds a string or a message, and counts their bytes.
func (r *chunkReader) fieldHeader() (number protowire.Number, length, headerSize uint64, err error) {
	tag, err := binary.ReadUvarint(r)
	if err != nil {
		return 0, 0, 0, cutShort(err)
	}
	number, wireType := protowire.DecodeTag(tag)
	if wireType != protowire.BytesType {
		return 0, 0, 0, errMalformed
	}
	length, err = binary.ReadUvarint(r)
	return number, length, uint64(protowire.SizeVarint(tag) + protowire.SizeVarint(length)), cutShort(err)
}

// cutShort keeps the end of a body in mid-object from passing for a clean end.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// readList hands over a list's items one by one, so that memory does not depend on how long it is.
func readList(body *response, each func(encoded) error) (metav1.ListMeta, error) {
	if body.protobuf {
		return readProtobufList(newChunkReader(body), each)
	}
	meta, err := readJSONList(json.NewDecoder(body), each)
	return meta, cutShort(err)
}

func readProtobufList(r *chunkReader, each func(encoded) error) (meta metav1.ListMeta, err error) {
	left, err := r.openEnvelope()
	if err != nil {
		return meta, err
	}
	for left > 0 {
		number, length, headerSize, err := r.fieldHeader()
		if err != nil {
			return meta, err
		}
		value, err := r.take(length)
		switch {
		case err != nil:
		case headerSize+length > left:
			err = errMalformed
		case number == metadataField:
			err = meta.Unmarshal(value)
		case number == listItemsField:
			err = each(encoded{value, true})
		}
		if err != nil {
			return meta, err
		}
		left -= headerSize + length
	}
	_, err = io.Copy(io.Discard, r) // a connection is used again only after the end of its body
	return meta, err
}

// openEnvelope reads up to the wrapped message, and returns its length.
func (r *chunkReader) openEnvelope() (uint64, error) {
	magic, err := r.take(uint64(len(protobufMagic)))
	if err == nil && string(magic) != protobufMagic {
		err = errNotAList
	}
	for err == nil {
		var number protowire.Number
		var length uint64
		if number, length, _, err = r.fieldHeader(); err != nil || number == unknownRawField {
			return length, err
		}
		_, err = r.take(length)
	}
	return 0, err
}

func readJSONList(d *json.Decoder, each func(encoded) error) (meta metav1.ListMeta, err error) {
	if first, err := d.Token(); err != nil || first != json.Delim('{') {
		return meta, errors.Join(errNotAList, err)
	}
	var skipped json.RawMessage
	hasItems := false
	for d.More() {
		key, err := d.Token()
		switch {
		case err != nil:
		case key == "metadata":
			err = d.Decode(&meta)
		case key == "items":
			hasItems, err = true, readJSONItems(d, each)
		default:
			err = d.Decode(&skipped)
		}
		if err != nil {
			return meta, err
		}
	}
	if _, err = d.Token(); err == nil && !hasItems {
		err = errNotAList
	}
	return meta, err
}

func readJSONItems(d *json.Decoder, each func(encoded) error) error {
	switch first, err := d.Token(); {
	case err != nil || first == nil:
		return err
	case first != json.Delim('['):
		return errNotAList
	}
	var item json.RawMessage
	for d.More() {
		if err := d.Decode(&item); err != nil {
			return err
		}
		if err := each(encoded{data: item}); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

// readEvents hands over a watch's events until the server ends it, which is no error, or each fails.
func readEvents(body *response, each func(apiwatch.EventType, encoded) error) error {
	body.gather = &gatherer{}
	next := jsonEvents(body)
	if body.protobuf {
		next = protobufEvents(body)
	}
	for {
		event, object, err := next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case event == apiwatch.Error:
			return refusalIn(object, body.protobuf)
		case body.protobuf:
			object = unwrap(object)
		}
		if len(object) == 0 {
			return errors.New("the answer is not a stream of watch events")
		}
		if err := each(event, encoded{object, body.protobuf}); err != nil {
			return err
		}
	}
}

type eventSource func() (apiwatch.EventType, []byte, error)

func protobufEvents(body io.Reader) eventSource {
	r := newChunkReader(body)
	return func() (apiwatch.EventType, []byte, error) {
		if _, err := r.Peek(1); err != nil {
			return "", nil, err
		}
		prefix, err := r.take(4)
		if err != nil {
			return "", nil, err
		}
		frame, err := r.take(uint64(binary.BigEndian.Uint32(prefix)))
		return apiwatch.EventType(fieldAt(frame, eventTypeField)), fieldAt(frame, eventObjectField, extensionRawField), err
	}
}

func jsonEvents(body io.Reader) eventSource {
	d := json.NewDecoder(body)
	return func() (apiwatch.EventType, []byte, error) {
		var event struct {
			Type   apiwatch.EventType `json:"type"`
			Object json.RawMessage    `json:"object"`
		}
		err := d.Decode(&event)
		return event.Type, event.Object, err
	}
}
