package cluster

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// evenlySpelt returns a spec in which equal quantities are written alike. It copies only one that needs a change,
// and the usual spellings, such as 500m and 512Mi, need none.
func evenlySpelt(spec *v1.PodSpec) *v1.PodSpec {
	even := true
	(&quantityWalk{visit: func(q resource.Quantity) resource.Quantity {
		even = even && q.String() == new(respelt(q)).String()
		return q
	}}).spec(spec)
	if !even {
		spec = spec.DeepCopy()
		(&quantityWalk{visit: respelt, write: true}).spec(spec)
	}
	return spec
}

// respelt is written by its value alone. BinarySI falls back to decimal for small and fractional values.
func respelt(q resource.Quantity) resource.Quantity {
	var fresh resource.Quantity // it has no cached text
	fresh.Add(bounded(q))
	fresh.Format = resource.BinarySI
	return fresh
}

// quantityWalk visits every quantity in a pod spec.
type quantityWalk struct {
	visit func(resource.Quantity) resource.Quantity
	write bool // store what visit returns
}

func (w *quantityWalk) spec(spec *v1.PodSpec) {
	w.lists(spec.Overhead)
	if r := spec.Resources; r != nil {
		w.lists(r.Requests, r.Limits)
	}
	for _, containers := range [...][]v1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			c := &containers[i]
			w.lists(c.Resources.Requests, c.Resources.Limits)
			for j := range c.Env {
				if from := c.Env[j].ValueFrom; from != nil && from.ResourceFieldRef != nil {
					w.one(&from.ResourceFieldRef.Divisor)
				}
			}
		}
	}
	for i := range spec.Volumes {
		w.volume(&spec.Volumes[i].VolumeSource)
	}
}

func (w *quantityWalk) volume(v *v1.VolumeSource) {
	switch {
	case v.EmptyDir != nil && v.EmptyDir.SizeLimit != nil:
		w.one(v.EmptyDir.SizeLimit)
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		r := &v.Ephemeral.VolumeClaimTemplate.Spec.Resources
		w.lists(r.Requests, r.Limits)
	case v.DownwardAPI != nil:
		w.files(v.DownwardAPI.Items)
	case v.Projected != nil:
		for i := range v.Projected.Sources {
			if downward := v.Projected.Sources[i].DownwardAPI; downward != nil {
				w.files(downward.Items)
			}
		}
	}
}

func (w *quantityWalk) files(items []v1.DownwardAPIVolumeFile) {
	for i := range items {
		if ref := items[i].ResourceFieldRef; ref != nil {
			w.one(&ref.Divisor)
		}
	}
}

func (w *quantityWalk) lists(lists ...v1.ResourceList) {
	for _, list := range lists {
		for name, q := range list {
			if next := w.visit(q); w.write {
				list[name] = next
			}
		}
	}
}

func (w *quantityWalk) one(q *resource.Quantity) {
	if next := w.visit(*q); w.write {
		*q = next
	}
}
