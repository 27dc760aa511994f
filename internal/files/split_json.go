package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// json splits a stream of JSON values. It may go on as YAML, of which JSON is a part: after "---", say.
func (s *splitter) json(text io.Reader) error {
	dec := jsontext.NewDecoder(text, lenient)
	for {
		var err error
		switch dec.PeekKind() {
		case '{':
			err = s.startDocument().jsonObject(dec)
		case '[':
			err = s.startDocument().jsonArray(dec)
		default:
			return s.afterJSON(bufio.NewReader(io.MultiReader(bytes.NewReader(dec.UnreadBuffer()), text)))
		}
		if syntax := (*jsontext.SyntacticError)(nil); errors.As(err, &syntax) {
			return fmt.Errorf("broken JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
		}
		if err != nil {
			return err
		}
		s.input.startObject()
	}
}

func (s *splitter) afterJSON(rest *bufio.Reader) error {
	if start, _ := rest.Peek(32); bytes.Contains(start, []byte("==== START logs")) { // a failed read fails again below
		return errors.New("this cluster-info dump has logs between its objects; save it with --output-directory")
	}
	return s.yaml(rest)
}

func (d *document) jsonObject(dec *jsontext.Decoder) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() != '}' {
		name, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if err := d.jsonMember(dec, name.Clone()); err != nil {
			return err
		}
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	return d.finish()
}

func (d *document) jsonMember(dec *jsontext.Decoder, name jsontext.Value) error {
	if string(name) == `"items"` && dec.PeekKind() == '[' {
		return d.jsonItems(dec)
	}
	value, err := dec.ReadValue()
	if err != nil {
		return err
	}
	return d.addFields(slices.Concat(name, []byte(":"), value))
}

func (d *document) jsonArray(dec *jsontext.Decoder) error {
	if err := d.jsonItems(dec); err != nil {
		return err
	}
	return d.finish()
}

func (d *document) jsonItems(dec *jsontext.Decoder) error {
	if err := d.startItems(); err != nil {
		return err
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() != ']' {
		d.at.item++
		d.input.startObject()
		item, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if err := d.addItem(rawObject{json: item}); err != nil {
			return err
		}
	}
	d.at.item = 0
	_, err := dec.ReadToken()
	return err
}

var typeReaders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// typeOf reads an object only as far as its apiVersion and kind, which nearly always come first.
// What is missing or is not text stays empty.
func typeOf(object []byte) (meta metav1.TypeMeta) {
	dec := typeReaders.Get().(*jsontext.Decoder)
	defer typeReaders.Put(dec)
	dec.Reset(bytes.NewBuffer(object), lenient)
	if token, err := dec.ReadToken(); err != nil || token.Kind() != '{' {
		return meta
	}
	for (meta.APIVersion == "" || meta.Kind == "") && dec.PeekKind() == '"' {
		var field *string
		token, err := dec.ReadToken()
		if err != nil {
			break
		}
		switch token.String() {
		case "apiVersion":
			field = &meta.APIVersion
		case "kind":
			field = &meta.Kind
		}
		if field != nil && dec.PeekKind() == '"' {
			token, err = dec.ReadToken()
			*field = token.String()
		} else {
			err = dec.SkipValue()
		}
		if err != nil {
			break
		}
	}
	return meta
}
