package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
)

// listCutter passes YAML through, with a document marker before each item of a top-level block list and
// after the last. The parser holds a whole document in memory, and kubectl writes a cluster as one.
// The parser keeps anchors from one document to the next, so aliases between items still work.
type listCutter struct {
	source  *bufio.Reader
	pending []byte // read, and not yet passed on
	marker  []byte // the same, of a marker that goes before it
	midLine bool
	lines   int   // passed on, markers included
	cuts    []int // the lines that are our markers
	state   cutterState
	indent  int // of the items' dashes
}

// cutTag tells the parts that follow our markers from the file's own documents.
const cutTag = "!cut"

type cutterState int

const (
	outsideItems cutterState = iota
	beforeItems
	insideItems
)

var itemsKey = regexp.MustCompile(`^items:\s*(\s#.*\s*)?$`)

func (c *listCutter) Read(p []byte) (int, error) {
	if len(c.pending) == 0 {
		line, err := c.source.ReadSlice('\n')
		if len(line) == 0 {
			return 0, err
		}
		if !c.midLine {
			c.lines++
			if c.cutsBefore(line) {
				c.cuts, c.marker = append(c.cuts, c.lines), []byte("--- "+cutTag+"\n")
				c.lines++
			}
		}
		c.pending, c.midLine = line, errors.Is(err, bufio.ErrBufferFull)
	}
	fromMarker := copy(p, c.marker)
	fromLine := copy(p[fromMarker:], c.pending)
	c.marker, c.pending = c.marker[fromMarker:], c.pending[fromLine:]
	return fromMarker + fromLine, nil
}

func (c *listCutter) cutsBefore(line []byte) bool {
	text := bytes.TrimLeft(line, " ")
	indent := len(line) - len(text)
	if c.state == insideItems && indent > c.indent {
		return false
	}
	if content := bytes.TrimSpace(text); len(content) == 0 || content[0] == '#' {
		return false
	}
	isItem := startsWithWord(text, "-")
	switch {
	case c.state == beforeItems && isItem:
		c.state, c.indent = insideItems, indent
		return true
	case c.state == insideItems && isItem && indent == c.indent:
		return true
	case c.state == insideItems && (indent > 0 || isItem):
		return false // badly indented, as the parser will say
	case c.state == insideItems:
		c.state = outsideItems
		return !startsWithWord(text, "---") && !startsWithWord(text, "...")
	case line[0] == 'i' && itemsKey.Match(line):
		c.state = beforeItems
	default:
		c.state = outsideItems
	}
	return false
}

func startsWithWord(text []byte, word string) bool {
	rest, ok := bytes.CutPrefix(text, []byte(word))
	return ok && (len(rest) == 0 || rest[0] <= ' ')
}

// original turns a line number of the parser's into the file's.
func (c *listCutter) original(line int) int {
	before, _ := slices.BinarySearch(c.cuts, line)
	return line - before
}

var parserError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// yaml splits a stream of YAML documents.
func (s *splitter) yaml(text io.Reader) error {
	cutter := &listCutter{source: bufio.NewReaderSize(unicode.UTF8.NewDecoder().Reader(text), readAhead)}
	dec := yaml.NewDecoder(cutter)
	doc := &document{splitter: s} // an empty one, until the first begins
	cutsSeen := 0
	for {
		s.input.startObject()
		var root yaml.Node
		switch err := dec.Decode(&root); {
		case errors.Is(err, io.EOF):
			return doc.finish()
		case err != nil:
			return s.brokenYAML(err, cutter, cutsSeen < len(cutter.cuts) && doc.line > 0)
		}
		if root.Content[0].Tag != cutTag || doc.line == 0 {
			if err := doc.finish(); err != nil {
				return err
			}
			doc = s.startDocument()
			doc.line = cutter.original(root.Content[0].Line)
			s.at.line = doc.line
		} else {
			cutsSeen++
		}
		if err := doc.yamlPart(root.Content[0], cutter); err != nil {
			return err
		}
	}
}

// brokenYAML places a parser's error, which is in the part after the last that it returned.
func (s *splitter) brokenYAML(err error, cutter *listCutter, inList bool) error {
	match := parserError.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	if inList {
		s.at.item++
	} else {
		s.startDocument()
	}
	line, _ := strconv.Atoi(match[1])
	s.at.line = cutter.original(line)
	if strings.HasSuffix(match[2], "cannot start any token") {
		match[2] += ", such as a tab"
	}
	return fmt.Errorf("broken YAML: %s", match[2])
}

// yamlPart takes a whole document, or the part of a list between two cuts.
func (d *document) yamlPart(node *yaml.Node, cutter *listCutter) error {
	switch {
	case node.Kind == yaml.SequenceNode:
		return d.yamlItems(node, cutter)
	case node.Kind == yaml.MappingNode:
		return d.yamlFields(node, cutter)
	case node.ShortTag() == "!!null":
		return nil
	default:
		return errNotObject
	}
}

func (d *document) yamlFields(node *yaml.Node, cutter *listCutter) error {
	// The fields before and after a list's items come apart, so a key can repeat between them.
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if d.keys[key.Value] {
			d.at.item = 0
			d.at.line = cutter.original(key.Line)
			return repeatedKey(key)
		}
		d.keys[key.Value] = true
	}
	var items *yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Value == "items" && node.Content[i+1].Kind == yaml.SequenceNode {
			items = node.Content[i+1]
			node.Content = slices.Delete(node.Content, i, i+2)
			break
		}
	}
	object, err := d.toJSON(node, cutter)
	if err != nil {
		return err
	}
	d.afterEmpty = object.afterEmpty
	if err := d.addFields(object.json[1 : len(object.json)-1]); err != nil || items == nil {
		return err
	}
	return d.yamlItems(items, cutter)
}

func (d *document) yamlItems(list *yaml.Node, cutter *listCutter) error {
	if !d.isList {
		if err := d.startItems(); err != nil {
			return err
		}
	}
	for _, node := range list.Content {
		d.at.item++
		d.at.line = cutter.original(node.Line)
		item, err := d.toJSON(node, cutter)
		if err != nil {
			return err
		}
		if err := d.addItem(item); err != nil {
			return err
		}
	}
	return nil
}
