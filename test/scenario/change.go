package scenario

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

const maxScaleUp = 3

// DrawTemplateChange draws an edit of the pod template, such as a new release brings.
func (c *Case) DrawTemplateChange() func(*Workload) {
	switch pod := c.pod(); c.rand.IntN(9) {
	case 0:
		c.note("change: a container more")
		added := Container("added", c.small())
		return func(w *Workload) { w.Template.Spec.Containers = append(w.Template.Spec.Containers, added) }
	case 1:
		c.note("change: only the app container is left")
		return func(w *Workload) {
			w.Template.Spec.Containers, w.Template.Spec.InitContainers = w.Template.Spec.Containers[:1], nil
		}
	case 2:
		zone := c.Zone(c.rand.IntN(3))
		c.note("change: select zone %s", zone)
		return func(w *Workload) { w.Template.Spec.NodeSelector[corev1.LabelTopologyZone] = zone }
	case 3:
		if pod.Affinity != nil || pod.TopologySpreadConstraints != nil {
			c.note("change: placement rules dropped")
			return func(w *Workload) { w.Template.Spec.Affinity, w.Template.Spec.TopologySpreadConstraints = nil, nil }
		}
		c.note("change: one pod a node")
		return func(w *Workload) {
			Repel(&w.Template.Spec, corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: w.Selector()})
		}
	case 4:
		c.note("change: a new image")
		return func(w *Workload) { w.Template.Spec.Containers[0].Image += ":2" }
	default:
		name, factor := c.sized(), oneOf(c, 0.25, 0.5, 0.5, 1.25, 1.5, 2, 2)
		c.note("change: %s x%v", name, factor)
		return func(w *Workload) { w.Resize(name, factor) }
	}
}

// Resize multiplies the app container's request and limit, and the pod's own request, for a resource.
func (w *Workload) Resize(name corev1.ResourceName, factor float64) {
	pod := &w.Template.Spec
	app := pod.Containers[0].Resources.DeepCopy()
	lists := []corev1.ResourceList{app.Requests, app.Limits}
	if pod.Resources != nil && factor > 1 {
		lists = append(lists, pod.Resources.Requests)
	}
	for _, list := range lists {
		if _, ok := list[name]; ok {
			list[name] = Quantity(name, int64(float64(amount(list, name))*factor))
		}
	}
	pod.Containers[0].Resources = *app
}

// DrawRelease draws what a deploy does to a case: it may edit the workload, and
// may add others. It returns the workloads to apply, and is called once the case is placed.
func (c *Case) DrawRelease() []*Workload {
	w := c.Workload
	switch c.rand.IntN(10) {
	case 0:
		c.note("change: none")
	case 1:
		c.drawScale()
	case 2:
		c.drawScale()
		c.DrawTemplateChange()(w)
	case 3, 4:
		c.drawStrategy()(w)
		c.note("change: to %v", w)
		c.DrawTemplateChange()(w)
	case 5:
		return []*Workload{c.drawNewcomer(0)}
	case 6:
		return []*Workload{c.drawNewcomer(0), c.drawNewcomer(1)}
	case 7:
		c.DrawTemplateChange()(w)
		return []*Workload{w, c.drawNewcomer(0)}
	default:
		c.DrawTemplateChange()(w)
	}
	return []*Workload{w}
}

func (c *Case) drawScale() {
	c.Workload.Replicas = max(0, c.Workload.Replicas+oneOf[int32](c, -2, -1, 1, 1, 2, maxScaleUp))
	c.note("change: to %v", c.Workload)
}

// drawNewcomer draws a workload that is not in the cluster yet, of about the size of the one that is.
func (c *Case) drawNewcomer(number int) *Workload {
	w := c.NewWorkload(fmt.Sprint("new", number))
	w.Kind, w.Replicas = oneOf(c, Deployment, Deployment, Deployment, StatefulSet, DaemonSet), oneOf[int32](c, 1, 1, 2, 3)
	w.Template.Spec.Containers[0].Resources = c.pod().Containers[0].Resources
	factor := oneOf(c, 0.25, 0.5, 1)
	w.Resize(c.sized(), factor)
	c.note("change: add %s, a %v of x%v the size", w.Name, w, factor)
	return w
}
