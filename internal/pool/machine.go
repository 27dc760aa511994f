package pool

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// trait is a property of a machine type, whichever provider's label carries it.
type trait string

const (
	traitType        trait = "type"
	traitArch        trait = "arch"
	traitCPU         trait = "cpu"
	traitMemory      trait = "memory" // in MiB
	traitCategory    trait = "category"
	traitFamily      trait = "family"
	traitGeneration  trait = "generation"
	traitSize        trait = "size"
	traitAzureFamily trait = "sku-family"
)

// sizeNeutral are the traits that machines of every usual size can be had with.
var sizeNeutral = []trait{
	traitArch, traitGeneration, "version", "hypervisor", "cpu-manufacturer",
	"encryption-in-transit-supported", "networking-accelerated", "storage-premium-capable",
}

// traitOf returns the trait that a canonical label carries, or "".
func traitOf(key string) trait {
	switch key {
	case v1.LabelInstanceTypeStable, "karpenter.azure.com/sku-name":
		return traitType
	case v1.LabelArchStable:
		return traitArch
	case "karpenter.azure.com/sku-family":
		return traitAzureFamily
	}
	for _, prefix := range []string{"karpenter.k8s.aws/instance-", "eks.amazonaws.com/instance-", "karpenter.azure.com/sku-"} {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			return trait(name)
		}
	}
	return ""
}

// machine is a type of machine that Karpenter might launch.
type machine struct {
	traits                map[trait]string // as far as they are known
	capacity, allocatable cluster.Resources
	seen                  *cluster.Node // the sample that it was taken from; nil for an estimate
	sure                  bool          // it is known to be for sale
}

func machineOf(sample *cluster.Node) machine {
	m := machine{traits: map[trait]string{}, capacity: capacityOf(sample), allocatable: sample.Allocatable, seen: sample, sure: true}
	if named, ok := machineNamed(sample.Labels.Get(v1.LabelInstanceTypeStable)); ok {
		m.traits = named.traits
	}
	m.traits[traitCPU] = strconv.FormatInt(m.capacity.Get(v1.ResourceCPU)/1000, 10)
	for key, value := range sample.Labels.All() {
		if t := traitOf(key); t != "" {
			m.traits[t] = value
		}
	}
	return m
}

// category is one of the three kinds of machine that every large cloud sells in every usual size.
type category struct {
	aws, azure string
	gibPerCPU  int64
}

var categories = []category{{"m", "D", 4}, {"c", "F", 2}, {"r", "E", 8}}

// cpuCounts are the sizes that are tried. The last is that of the largest general-purpose machines.
var cpuCounts = []int64{1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 192, 384}

// usualCPUs are the sizes that a category is sure to have.
var usualCPUs = []int64{2, 4, 8, 16, 32, 48, 64}

// defaultDisk is what pods can use of the 20 GiB that a NodeClass gives by default.
const defaultDisk = 17 * gibibyte

// estimate returns a machine of a nominal size, less what the hypervisor and the kubelet commonly keep.
func estimate(cpus, mebibytes int64) machine {
	pods := int64(110)
	switch { // the smaller AWS machines have few addresses for pods
	case cpus == 1:
		pods = 8
	case cpus == 2:
		pods = 29
	case cpus <= 8:
		pods = 58
	}
	memory := mebibytes * mebibyte / 1000 * 925
	resources := func(millicores, memory int64) cluster.Resources {
		return cluster.Resources{
			{Name: v1.ResourceCPU, Value: millicores}, {Name: v1.ResourceEphemeralStorage, Value: defaultDisk},
			{Name: v1.ResourceMemory, Value: max(0, memory/mebibyte*mebibyte)}, {Name: v1.ResourcePods, Value: pods},
		}
	}
	size := strconv.FormatInt(cpus/4, 10) + "xlarge"
	if i := slices.Index([]int64{1, 2, 4}, cpus); i >= 0 {
		size = smallSizes[i]
	}
	return machine{
		traits:      map[trait]string{traitCPU: strconv.FormatInt(cpus, 10), traitMemory: strconv.FormatInt(mebibytes, 10), traitSize: size},
		capacity:    resources(cpus*1000, memory),
		allocatable: resources(cpus*990-100, memory-(355+11*pods)*mebibyte),
	}
}

var smallSizes = []string{"medium", "large", "xlarge"}

func (c category) sized(cpus int64) machine {
	m := estimate(cpus, cpus*c.gibPerCPU*1024)
	m.traits[traitCategory], m.traits[traitAzureFamily] = c.aws, c.azure
	m.sure = slices.Contains(usualCPUs, cpus)
	return m
}

// From the fifth generation on, an AWS name in these categories gives the size. The burstable
// families follow the general-purpose sizes from "large" up.
var (
	awsFamily = regexp.MustCompile(`^([cmr])([5-9])[a-z-]*$`)
	awsType   = regexp.MustCompile(`^(([cmr])([5-9])[a-z-]*|t[34][a-z]?)\.(medium|large|(\d{0,3})xlarge)$`)
)

func categoryNamed(letter string) category {
	return categories[max(0, slices.IndexFunc(categories, func(c category) bool { return c.aws == letter }))]
}

// machineNamed works out a machine from an instance type's name, where the name tells.
func machineNamed(name string) (machine, bool) {
	match := awsType.FindStringSubmatch(name)
	if match == nil {
		return machine{}, false
	}
	family, letter, generation, size := match[1], match[2], match[3], match[4]
	multiple, _ := strconv.ParseInt(match[5], 10, 64) // zero without digits
	cpus := 4 * max(1, multiple)
	if i := slices.Index(smallSizes, size); i >= 0 {
		cpus = 1 << i
	}
	m := categoryNamed(letter).sized(cpus)
	if letter == "" {
		letter, generation = family[:1], family[1:2]
		if size == "medium" {
			m = estimate(2, 4096)
		}
	}
	maps.Copy(m.traits, map[trait]string{traitType: name, traitFamily: family, traitCategory: letter, traitGeneration: generation, traitSize: size, traitArch: archOf(family)})
	m.sure = true
	return m, true
}

// archOf tells an AWS family's processor: a "g" after the generation stands for Graviton.
func archOf(family string) string {
	if strings.HasPrefix(family[2:], "g") {
		return "arm64"
	}
	return "amd64"
}

// isSpecial reports whether a request is for something that not every machine has.
func isSpecial(a cluster.Amount) bool {
	return a.Value > 0 && a.Name != v1.ResourceCPU && a.Name != v1.ResourceMemory && a.Name != v1.ResourcePods &&
		(a.Name != v1.ResourceEphemeralStorage || a.Value > defaultDisk/2)
}

// equipped returns an estimated machine with the special resources that a pod asks for. A NodeClass or a
// device plugin may or may not provide them, but the three plain categories have no GPU.
func (m machine) equipped(requests cluster.Resources, disk int64) machine {
	if m.seen != nil {
		return m
	}
	m.capacity, m.allocatable = slices.Clone(m.capacity), slices.Clone(m.allocatable)
	m.allocatable.Add(cluster.Amount{Name: v1.ResourceEphemeralStorage, Value: cmp.Or(disk, defaultDisk) - defaultDisk})
	for _, a := range requests {
		switch {
		case !isSpecial(a) || a.Value <= m.allocatable.Get(a.Name):
		case a.Name == v1.ResourceEphemeralStorage && disk > 0: // the NodePool's nodes show its disk
		case strings.HasSuffix(string(a.Name), "/gpu") && m.traits[traitCategory] != "":
		default:
			m.capacity.Add(a)
			m.allocatable.Add(a)
			m.sure = false
		}
	}
	return m
}
