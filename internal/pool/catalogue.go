package pool

import (
	"maps"
	"slices"
	"strconv"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

// catalogue returns the machines that might meet what is wanted of their traits, beside those that a
// NodePool already runs. Instance types that are listed by name are sized by a present node if possible.
func catalogue(wanted map[trait]constraint, present map[string]*cluster.Node) []machine {
	sizes := slices.Concat(cpuCounts, numbers(wanted[traitCPU]))
	var machines []machine
	if names, closed := wanted[traitType].listed(); closed {
		unsized := ""
		for _, name := range names {
			if sample := present[name]; sample != nil {
				machines = append(machines, machineOf(sample))
			} else if m, ok := machineNamed(name); ok {
				machines = append(machines, m)
			} else {
				unsized = name
			}
		}
		if unsized != "" {
			machines = append(machines, guesses(sizes, wanted, map[trait]string{traitType: unsized})...)
		}
		return machines
	}
	if families, closed := wanted[traitFamily].listed(); closed {
		unsized := ""
		for _, family := range families {
			if awsFamily.MatchString(family) {
				machines = append(machines, familySizes(family, sizes)...)
			} else {
				unsized = family
			}
		}
		if unsized != "" {
			machines = append(machines, guesses(sizes, wanted, map[trait]string{traitFamily: unsized})...)
		}
		return machines
	}
	for _, c := range categories {
		for _, cpus := range sizes {
			machines = append(machines, c.sized(cpus))
		}
	}
	letters, closed := wanted[traitCategory].listed()
	if !closed || slices.ContainsFunc(letters, func(letter string) bool { return categoryNamed(letter).aws != letter }) {
		machines = append(machines, guesses(sizes, wanted, nil)...)
	}
	return machines
}

// familySizes returns an AWS family's machines. Families differ in where they end, but all reach 16 CPUs.
func familySizes(family string, sizes []int64) []machine {
	var machines []machine
	for _, cpus := range sizes {
		m := categoryNamed(family[:1]).sized(cpus)
		maps.Copy(m.traits, map[trait]string{traitFamily: family, traitGeneration: family[1:2], traitArch: archOf(family)})
		m.sure = m.sure && cpus <= 16
		machines = append(machines, m)
	}
	return machines
}

// guesses returns machines of every plausible size, none of them sure, for types that we know nothing of.
func guesses(sizes []int64, wanted map[trait]constraint, traits map[trait]string) []machine {
	var machines []machine
	for _, cpus := range sizes {
		memories := numbers(wanted[traitMemory])
		if memories == nil {
			memories = []int64{cpus << 11, cpus << 12, cpus << 13, cpus << 15}
		}
		for _, mebibytes := range memories {
			m := estimate(cpus, mebibytes)
			delete(m.traits, traitSize)
			maps.Copy(m.traits, traits)
			machines = append(machines, m)
		}
	}
	return machines
}

// numbers returns the positive numbers that a constraint lists.
func numbers(c constraint) []int64 {
	var found []int64
	values, _ := c.listed()
	for _, value := range values[:min(len(values), mostAlternatives)] {
		if n, err := strconv.ParseInt(value, 10, 32); err == nil && n > 0 {
			found = append(found, n)
		}
	}
	return found
}
