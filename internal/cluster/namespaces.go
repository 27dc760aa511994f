package cluster

import "slices"

// AnyIn reports whether a namespace holds one of the objects.
func AnyIn[T Object](objects []T, namespace string) bool {
	return slices.ContainsFunc(objects, func(object T) bool { return object.ObjectKey().Namespace == namespace })
}

// LacksNamespace reports whether a namespace is known not to exist. Saved files may leave out Namespace objects.
func (s *Snapshot) LacksNamespace(name string) bool {
	return s.Unread(Namespaces) == "" &&
		!slices.ContainsFunc(s.Namespaces, func(n *Namespace) bool { return n.Name == name }) &&
		!AnyIn(s.Pods, name) && !AnyIn(s.Workloads, name) && !AnyIn(s.HPAs, name)
}
