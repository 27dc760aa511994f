package files

import (
	"fmt"
	"io"
)

// The limits on input. A 150,000-pod dump needs a fraction of each.
const (
	maxInputBytes  = 32 << 30
	maxObjects     = 3_000_000
	maxObjectBytes = 8 << 20 // as text, and again with aliases expanded; etcd stores 1.5 MiB
	maxDepth       = 10_000  // the JSON and YAML parsers' own limit
	maxCommas      = 100_000 // in one object as JSON: three bytes, "{},", can stand for a whole container
	maxListDepth   = 8

	// Aliases may expand YAML by this factor, beyond a free allowance.
	maxExpansion  = 20
	freeExpansion = 4 * maxObjectBytes

	// Exact arithmetic on a quantity takes time that grows with its digits and its exponent.
	maxQuantityLength   = 64
	maxQuantityExponent = 99
)

var (
	errInputTooBig   = fmt.Errorf("the input is larger than the limit of %d GiB", maxInputBytes>>30)
	errTooMany       = fmt.Errorf("the input has more than the limit of %d objects", maxObjects)
	errObjectTooBig  = fmt.Errorf("one object is larger than the limit of %d MiB", maxObjectBytes>>20)
	errTooManyValues = fmt.Errorf("one object has more than the limit of %d values", maxCommas)
	errTooDeep       = fmt.Errorf("nesting is deeper than the limit of %d levels", maxDepth)
	errListsTooDeep  = fmt.Errorf("lists are nested deeper than the limit of %d", maxListDepth)
	errExpansion     = fmt.Errorf("with any aliases expanded, the YAML is past the limit of %d MiB an object, or %d times the input", maxObjectBytes>>20, maxExpansion)
)

// meter counts the input and stops it at a limit, before a parser has buffered more.
type meter struct {
	source     io.Reader
	total      int64
	objectFrom int64
	err        error // kept, because the YAML parser reports it only as text
}

// readAhead bounds one read, and so how much of the next object can be counted to this one.
const readAhead = 64 << 10

func (m *meter) Read(p []byte) (int, error) {
	switch {
	case m.total > maxInputBytes:
		m.err = errInputTooBig
	case m.total-m.objectFrom > maxObjectBytes+readAhead:
		m.err = errObjectTooBig
	}
	if m.err != nil {
		return 0, m.err
	}
	n, err := m.source.Read(p[:min(len(p), readAhead)])
	m.total += int64(n)
	if err != io.EOF {
		m.err = err
	}
	return n, err
}

func (m *meter) startObject() { m.objectFrom = m.total }
