package cluster

import (
	"cmp"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Amount is so much of one resource in the scheduler's units: millicores for cpu, whole units for the rest.
type Amount struct {
	Name  v1.ResourceName
	Value int64
}

// AmountOf rounds a quantity up to the scheduler's units. What int64 cannot hold becomes its largest value.
func AmountOf(name v1.ResourceName, q resource.Quantity) Amount {
	return Amount{intern(name), valueOf(name, q)}
}

func valueOf(name v1.ResourceName, q resource.Quantity) int64 {
	scale, perUnit := resource.Scale(0), 1.0
	if name == v1.ResourceCPU {
		scale, perUnit = resource.Milli, 1000
	}
	switch approx := q.AsApproximateFloat64() * perUnit; {
	case approx >= math.MaxInt64:
		return math.MaxInt64
	case approx > 0:
		return q.ScaledValue(scale)
	}
	return 0
}

// Base is the amount in cores, bytes or items.
func (a Amount) Base() float64 {
	if a.Name == v1.ResourceCPU {
		return float64(a.Value) / 1000
	}
	return float64(a.Value)
}

// Quantity is the amount as Kubernetes writes it.
func (a Amount) Quantity() resource.Quantity {
	switch {
	case a.Name == v1.ResourceCPU:
		return *resource.NewMilliQuantity(a.Value, resource.DecimalSI)
	case a.Value%1024 == 0:
		return *resource.NewQuantity(a.Value, resource.BinarySI)
	default:
		return *resource.NewQuantity(a.Value, resource.DecimalSI)
	}
}

// String is the amount as Kubernetes writes it, such as "250m" or "64Mi".
func (a Amount) String() string {
	q := a.Quantity()
	return q.String()
}

// Rounded is the amount cut down to whole mebibytes, where that is easier to read.
func (a Amount) Rounded() Amount {
	const mebibyte = 1 << 20
	if a.Name != v1.ResourceCPU && a.Value > 10*mebibyte && a.Value%1_000_000 != 0 {
		a.Value -= a.Value % mebibyte
	}
	return a
}

// Resources is a set of amounts, sorted by name. An explicit zero has an entry; an absent resource has none.
type Resources []Amount

// ResourcesOf rounds every quantity of a list up to the scheduler's units.
func ResourcesOf(list v1.ResourceList) Resources {
	if len(list) == 0 {
		return nil
	}
	r := make(Resources, 0, len(list))
	for name, q := range list {
		r = append(r, AmountOf(name, q))
	}
	slices.SortFunc(r, func(a, b Amount) int { return cmp.Compare(a.Name, b.Name) })
	return r
}

// Lookup returns a resource's amount and whether it has an entry.
func (r Resources) Lookup(name v1.ResourceName) (int64, bool) {
	for _, a := range r {
		if a.Name == name {
			return a.Value, true
		}
	}
	return 0, false
}

// Get returns a resource's amount, or 0.
func (r Resources) Get(name v1.ResourceName) int64 {
	value, _ := r.Lookup(name)
	return value
}

// Add accumulates in place, so the receiver must not be a slice that a cluster object owns.
func (r *Resources) Add(amounts ...Amount) {
	for _, a := range amounts {
		if i := slices.IndexFunc(*r, func(b Amount) bool { return b.Name == a.Name }); i >= 0 {
			(*r)[i].Value = Sum((*r)[i].Value, a.Value)
			continue
		}
		i, _ := slices.BinarySearchFunc(*r, a.Name, func(b Amount, name v1.ResourceName) int { return cmp.Compare(b.Name, name) })
		*r = slices.Insert(*r, i, a)
	}
}

// Sum adds a non-negative b to a, stopping at the largest int64 rather than wrapping.
func Sum(a, b int64) int64 {
	if a > math.MaxInt64-b {
		return math.MaxInt64
	}
	return a + b
}

// Quantity is one entry of a container's requests or limits, unrounded.
type Quantity struct {
	Name  v1.ResourceName
	Value resource.Quantity
}

// Quantities is a v1.ResourceList at a fraction of a map's size, sorted by name.
type Quantities []Quantity

// QuantitiesOf packs a list.
func QuantitiesOf(list v1.ResourceList) Quantities {
	if len(list) == 0 {
		return nil
	}
	qs := make(Quantities, 0, len(list))
	for name, q := range list {
		qs = append(qs, Quantity{intern(name), bounded(q)})
	}
	slices.SortFunc(qs, func(a, b Quantity) int { return cmp.Compare(a.Name, b.Name) })
	return qs
}

// Lookup returns a resource's quantity and whether it is set.
func (qs Quantities) Lookup(name v1.ResourceName) (resource.Quantity, bool) {
	for i := range qs {
		if qs[i].Name == name {
			return qs[i].Value, true
		}
	}
	return resource.Quantity{}, false
}

// Has reports whether the resource is set, even to zero.
func (qs Quantities) Has(name v1.ResourceName) bool {
	_, ok := qs.Lookup(name)
	return ok
}

// Equal reports whether both set the same resources to the same values.
func (qs Quantities) Equal(other Quantities) bool {
	return slices.EqualFunc(qs, other, func(a, b Quantity) bool { return a.Name == b.Name && a.Value.Equal(b.Value) })
}

// With returns a copy in which one resource is set.
func (qs Quantities) With(name v1.ResourceName, value resource.Quantity) Quantities {
	i, found := slices.BinarySearchFunc(qs, name, func(q Quantity, name v1.ResourceName) int { return cmp.Compare(q.Name, name) })
	rest := qs[i:]
	if found {
		rest = rest[1:]
	}
	return slices.Concat(qs[:i], Quantities{{name, value}}, rest)
}

// List returns a copy that the caller may change. It is never nil.
func (qs Quantities) List() v1.ResourceList {
	list := make(v1.ResourceList, len(qs))
	for _, q := range qs {
		list[q.Name] = q.Value.DeepCopy()
	}
	return list
}

// bounded caps a quantity such as 1e999999999, on which exact arithmetic would not end.
func bounded(q resource.Quantity) resource.Quantity {
	if !isHuge(q) {
		return q
	}
	return *resource.NewQuantity(int64(q.Sign())*math.MaxInt64, resource.DecimalSI)
}

// isHuge also holds for the NaN that a zero with a huge exponent gives.
func isHuge(q resource.Quantity) bool { return !(math.Abs(q.AsApproximateFloat64()) < math.MaxInt64) }
