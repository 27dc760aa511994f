package hpa

import (
	"fmt"
	"math"
	"strconv"
)

// Unit is what a Value counts.
type Unit string

// The units.
const (
	Percent Unit = "percent" // of the request
	Cores   Unit = "cores"
	Bytes   Unit = "bytes"
	Plain   Unit = "plain" // whatever a custom or external metric counts
)

// Value is a metric's reading or target.
type Value struct {
	Amount float64 `json:"amount"`
	Unit   Unit    `json:"unit"`
}

// valueOf converts from the controller's integers: whole percents, or thousandths of any other unit.
func valueOf(level int64, unit Unit) Value {
	if unit == Percent {
		return Value{float64(level), unit}
	}
	return Value{float64(level) / 1000, unit}
}

// String writes the value as Kubernetes does, such as "53%", "250m" or "64Mi".
func (v Value) String() string {
	const mebibyte = 1 << 20
	switch {
	case v.Unit == Percent:
		return fmt.Sprintf("%.0f%%", v.Amount)
	case v.Unit == Cores && v.Amount != math.Trunc(v.Amount):
		return fmt.Sprintf("%.0fm", v.Amount*1000)
	case v.Unit == Bytes && v.Amount >= mebibyte:
		return fmt.Sprintf("%.0fMi", math.Floor(v.Amount/mebibyte))
	default:
		return strconv.FormatFloat(v.Amount, 'f', -1, 64)
	}
}
