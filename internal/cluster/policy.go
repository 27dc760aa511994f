package cluster

import (
	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"
)

// Namespace is kept for the labels that affinity terms select on.
type Namespace struct {
	Key
	Labels Labels
}

func convertNamespace(in *v1.Namespace) *Namespace {
	return &Namespace{Key{Name: intern(in.Name)}, LabelsOf(in.Labels).With(v1.LabelMetadataName, in.Name)}
}

// LimitRange holds a namespace's defaults and bounds for containers and pods.
type LimitRange struct {
	Key
	Items []LimitRangeItem
}

// LimitRangeItem is one entry of a LimitRange.
type LimitRangeItem struct {
	Type                                        v1.LimitType
	Min, Max, Default, DefaultRequest, MaxRatio Quantities
}

func convertLimitRange(in *v1.LimitRange) *LimitRange {
	lr := &LimitRange{Key: keyOf(&in.ObjectMeta)}
	for _, item := range in.Spec.Limits {
		lr.Items = append(lr.Items, LimitRangeItem{
			item.Type, QuantitiesOf(item.Min), QuantitiesOf(item.Max),
			QuantitiesOf(item.Default), QuantitiesOf(item.DefaultRequest), QuantitiesOf(item.MaxLimitRequestRatio),
		})
	}
	return lr
}

// Quota is a ResourceQuota.
type Quota struct {
	Key
	Hard, Used Quantities
	Scopes     []v1.ScopedResourceSelectorRequirement // spec.scopes and spec.scopeSelector together
}

func convertQuota(in *v1.ResourceQuota) *Quota {
	// Admission reads status.hard, which follows the spec within moments; a manifest has only the spec.
	q := &Quota{Key: keyOf(&in.ObjectMeta), Hard: QuantitiesOf(in.Spec.Hard), Used: QuantitiesOf(in.Status.Used)}
	if q.Hard == nil {
		q.Hard = QuantitiesOf(in.Status.Hard)
	}
	for _, scope := range in.Spec.Scopes {
		q.Scopes = append(q.Scopes, v1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: v1.ScopeSelectorOpExists})
	}
	if in.Spec.ScopeSelector != nil {
		q.Scopes = append(q.Scopes, in.Spec.ScopeSelector.MatchExpressions...)
	}
	return q
}

// PriorityClass gives pods their priority.
type PriorityClass struct {
	Key
	Value         int32
	GlobalDefault bool
	NeverPreempts bool
}

func convertPriorityClass(in *schedulingv1.PriorityClass) *PriorityClass {
	return &PriorityClass{Key{Name: in.Name}, in.Value, in.GlobalDefault, ptr.Deref(in.PreemptionPolicy, "") == v1.PreemptNever}
}

// RuntimeClass adds overhead and placement rules to the pods that name it.
type RuntimeClass struct {
	Key
	Overhead     Quantities
	NodeSelector map[string]string
	Tolerations  []v1.Toleration
}

func convertRuntimeClass(in *nodev1.RuntimeClass) *RuntimeClass {
	rc := &RuntimeClass{Key: Key{Name: in.Name}}
	if in.Overhead != nil {
		rc.Overhead = QuantitiesOf(in.Overhead.PodFixed)
	}
	if in.Scheduling != nil {
		rc.NodeSelector, rc.Tolerations = in.Scheduling.NodeSelector, in.Scheduling.Tolerations
	}
	return rc
}
