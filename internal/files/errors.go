package files

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// place is where in the input an object is. Counts start at 1, and 0 is unknown.
type place struct {
	file                 string
	document, item, line int
}

func (p place) String() string {
	text := p.file
	if p.document > 0 {
		text += fmt.Sprintf(": document %d", p.document)
	}
	if p.item > 0 {
		text += fmt.Sprintf(", item %d", p.item)
	}
	if p.line > 0 {
		text += fmt.Sprintf(" (line %d)", p.line)
	}
	return text
}

// inputError is a fault in the input. Its text is one line that is safe to print.
type inputError struct {
	place place
	cause error
}

func (e *inputError) Unwrap() error { return e.cause }

func (e *inputError) Error() string {
	return printable(e.place.String()) + ": " + printable(e.cause.Error())
}

// printable escapes what a terminal would act on, and cuts out the middle of a long text.
func printable(text string) string {
	const keep = 400
	if len(text) > 2*keep {
		text = text[:keep] + "..." + text[len(text)-keep:]
	}
	var out strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) && r != utf8.RuneError {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// explain words a decoding error by the field's path, rather than by Go's types.
func explain(err error) error {
	var semantic *json.SemanticError
	if !errors.As(err, &semantic) {
		return err
	}
	path := fieldPath(semantic.JSONPointer)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("unknown field %s", path)
	case errors.Is(err, strconv.ErrSyntax) && semantic.JSONValue != nil:
		return fmt.Errorf("%s is %s, but must be %s", path, semantic.JSONValue, wanted(semantic.GoType))
	case semantic.Err != nil:
		return fmt.Errorf("%s: %w", path, semantic.Err)
	default:
		return fmt.Errorf("%s is %s, but must be %s", path, found(semantic.JSONKind), wanted(semantic.GoType))
	}
}

func fieldPath(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.ParseUint(token, 10, 32); err == nil {
			path.WriteString("[" + token + "]")
		} else {
			path.WriteString("." + token)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

func found(kind jsontext.Kind) string {
	switch kind {
	case '{':
		return "a mapping"
	case '[':
		return "a list"
	case '"':
		return "text"
	case '0':
		return "a number"
	case 't', 'f':
		return "a boolean"
	default:
		return "empty"
	}
}

func wanted(t reflect.Type) string {
	if t == nil {
		return "of another type"
	}
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "a mapping"
	case reflect.Slice:
		return "a list"
	case reflect.String:
		return "text (put it in quotes)"
	case reflect.Bool:
		return "true or false"
	default:
		return "a whole number"
	}
}
