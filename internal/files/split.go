package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// rawObject is one object of the input, as JSON.
type rawObject struct {
	place   place
	json    []byte
	written metav1.TypeMeta // its type, if that has been read already
	implied metav1.TypeMeta // its type, if it is an item of a typed list
	// afterEmpty holds the keys that follow a YAML key with no value, where lost indentation puts them.
	afterEmpty []string
}

// splitter cuts files into objects.
type splitter struct {
	purpose
	emit      func(rawObject) error // does not keep the text
	input     meter
	at        place
	documents int   // that were not empty
	expanded  int64 // bytes of JSON made from YAML
}

func (s *splitter) paths(paths []string, stdin io.Reader) error {
	for _, path := range paths {
		if err := s.path(path, stdin); err != nil {
			return err
		}
	}
	// An empty pipe is what a failed kubectl or helm leaves, and must not pass for a clean result.
	if s.documents == 0 && len(paths) > 0 {
		return fileError(s.at.file, errors.New("there is no Kubernetes object in it"))
	}
	return nil
}

func (s *splitter) path(path string, stdin io.Reader) error {
	if path == "-" {
		return s.stream("standard input", stdin)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return s.folder(os.DirFS(path), path)
	}
	file, err := os.Open(path)
	if err != nil {
		return fileError(path, err)
	}
	defer file.Close()
	return s.stream(path, file)
}

func fileError(name string, err error) error {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return &inputError{place{file: name}, err}
}

var extensions = []string{".json", ".yaml", ".yml"}

// folder reads the JSON and YAML files below root in the order of their names.
// It skips hidden ones, and Kustomize's own, which need have no kind.
func (s *splitter) folder(root fs.FS, rootName string) error {
	files := 0
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		name := filepath.Join(rootName, path)
		if err != nil {
			return fileError(name, err)
		}
		hidden := path != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		extension := filepath.Ext(path)
		if hidden || !slices.Contains(extensions, strings.ToLower(extension)) || entry.Name() == "kustomization"+extension {
			return nil
		}
		if info, err := fs.Stat(root, path); err == nil && !info.Mode().IsRegular() {
			return nil // opening a pipe would wait for ever
		}
		file, err := root.Open(path)
		if err != nil {
			return fileError(name, err)
		}
		defer file.Close()
		files++
		return s.stream(name, file)
	})
	if err == nil && files == 0 {
		return fileError(rootName, fmt.Errorf("the folder has no file that ends in %s", strings.Join(extensions, ", ")))
	}
	return err
}

// startsJSON tells JSON from YAML, which may begin with a brace too.
var startsJSON = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

func (s *splitter) stream(name string, source io.Reader) error {
	s.at = place{file: name}
	if file, ok := source.(fs.File); ok {
		if info, err := file.Stat(); err == nil && s.input.total+info.Size() > maxInputBytes {
			return fileError(name, errInputTooBig)
		}
	}
	s.input.source = transform.NewReader(bufio.NewReaderSize(source, readAhead), unicode.BOMOverride(transform.Nop))
	s.input.startObject()
	text := bufio.NewReaderSize(&s.input, readAhead)
	var err error
	if start, _ := text.Peek(4096); startsJSON.Match(start) { // a failed read fails again below
		err = s.json(text)
	} else {
		err = s.yaml(text)
	}
	if err == nil {
		return nil
	}
	if s.input.err != nil {
		err = s.input.err
	}
	return &inputError{s.at, err}
}

// document gathers one top-level value: an object, or a list whose items are passed on as they come.
type document struct {
	*splitter
	fields     []byte          // its members but the items, as JSON, with a comma before each
	keys       map[string]bool // YAML only
	afterEmpty []string
	line       int
	isList     bool
	implied    metav1.TypeMeta
	waiting    []rawObject // items with no kind, while the list's kind is still to come
}

func (s *splitter) startDocument() *document {
	s.at = place{file: s.at.file, document: s.at.document + 1}
	return &document{splitter: s, keys: map[string]bool{}}
}

func (d *document) addFields(members []byte) error {
	if len(members) > 0 {
		d.fields = append(append(d.fields, ','), members...)
	}
	if len(d.fields) > maxObjectBytes {
		return errObjectTooBig
	}
	return nil
}

func (d *document) object() []byte {
	return slices.Concat([]byte("{"), bytes.TrimPrefix(d.fields, []byte(",")), []byte("}"))
}

// readListType works out the items' type from the fields so far.
func (d *document) readListType() (list metav1.TypeMeta, err error) {
	if err := json.Unmarshal(d.object(), &list, lenient); err != nil {
		return list, explain(err)
	}
	d.implied = itemType(list)
	return list, nil
}

func itemType(list metav1.TypeMeta) metav1.TypeMeta {
	if kind, ok := strings.CutSuffix(list.Kind, "List"); ok && kind != "" && list.APIVersion != "" {
		return metav1.TypeMeta{APIVersion: list.APIVersion, Kind: kind}
	}
	return metav1.TypeMeta{}
}

func (d *document) startItems() error {
	d.isList = true
	_, err := d.readListType()
	return err
}

func (d *document) addItem(item rawObject) error {
	item.place, item.implied = d.at, d.implied
	if d.implied.Kind != "" {
		return d.emit(item)
	}
	if item.written = typeOf(item.json); item.written.Kind == "" {
		item.json = bytes.Clone(item.json)
		if d.waiting = append(d.waiting, item); len(d.waiting) > maxObjects {
			return errTooMany
		}
		return nil
	}
	return d.emit(item)
}

var errCutShort = errors.New("the list has items but no kind, as when a file is cut short")

func (d *document) finish() error {
	d.at.item, d.at.line = 0, d.line
	if !d.isList && len(d.fields) == 0 {
		return nil
	}
	d.documents++
	if !d.isList {
		return d.emit(rawObject{place: d.at, json: d.object(), afterEmpty: d.afterEmpty})
	}
	list, err := d.readListType()
	if err != nil {
		return err
	}
	// kubectl writes the kind after the items, so its absence is the one sign that YAML has lost its end.
	if list.Kind == "" && len(d.fields) > 0 {
		return errCutShort
	}
	if list.Kind != "" && !strings.HasSuffix(list.Kind, "List") {
		return d.emit(rawObject{place: d.at, json: d.object()})
	}
	for i, item := range d.waiting {
		item.implied, d.waiting[i] = d.implied, rawObject{}
		if err := d.emit(item); err != nil {
			return err
		}
	}
	return nil
}
