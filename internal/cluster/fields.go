package cluster

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Fields is a tree of JSON field names. A nil Fields stands for the whole value. The Fields of a list
// apply to each of its items, and those of a map name the keys to keep.
type Fields map[string]Fields

// OfType starts a name in the Fields of a list of conditions. If there are any such, a reader may skip
// the conditions of other types.
const OfType = "type="

// Reading says what a Kind's Convert looks at, so that a reader can skip the rest before it decodes.
// A conversion that starts to read another field must add it here.
type Reading struct {
	Fields Fields
	// Brief, if set, is enough for the objects that Idle accepts. Idle looks only at those fields.
	Brief Fields
	Idle  func(runtime.Object) bool
}

// Reading returns what Convert looks at. For the small and rare kinds that is everything.
func (k *Kind) Reading() Reading { return readings[k.Source] }

func whole(names ...string) Fields {
	fields := Fields{}
	for _, name := range names {
		fields[name] = nil
	}
	return fields
}

// with returns the union of two trees.
func (f Fields) with(more Fields) Fields {
	if f == nil || more == nil {
		return nil
	}
	merged := maps.Clone(f)
	for name, inner := range more {
		if present, ok := f[name]; ok {
			inner = present.with(inner)
		}
		merged[name] = inner
	}
	return merged
}

func requiredNodes(term Fields) Fields {
	return Fields{"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": term}}}
}

var (
	namedFields    = whole("name", "namespace")
	labelledFields = namedFields.with(whole("labels"))
	ownerFields    = whole("apiVersion", "kind", "name", "controller")
	ownedFields    = namedFields.with(Fields{"ownerReferences": ownerFields})
	ignoredFields  = ownedFields.with(Fields{"annotations": whole(IgnoreAnnotation)})
	workloadFields = Fields{"metadata": ignoredFields.with(whole("generation", "deletionTimestamp")), "spec": nil, "status": nil}

	containerFields = whole("name", "resources", "restartPolicy").with(Fields{
		"ports":     whole("hostPort", "containerPort", "protocol", "hostIP"),
		"lifecycle": {"preStop": whole("exec", "sleep")},
	})
	resizeFields = whole("name", "allocatedResources", "resources")

	// SpecFields are what a pod's Spec is made from, if that is Shareable.
	SpecFields = Fields{
		"metadata": {"ownerReferences": whole("apiVersion", "kind", "controller"), "annotations": whole(limitRangerAnnotation, vpaAnnotation)},
		"spec": whole(
			"resources", "overhead", "nodeSelector", "tolerations", "topologySpreadConstraints",
			"priorityClassName", "priority", "preemptionPolicy", "runtimeClassName", "schedulerName", "schedulingGates",
			"resourceClaims", "hostNetwork", "activeDeadlineSeconds", "terminationGracePeriodSeconds",
		).with(Fields{
			"affinity":       whole("podAffinity", "podAntiAffinity").with(requiredNodes(Fields{"matchExpressions": nil, "matchFields": whole("key")})),
			"initContainers": containerFields,
			"containers":     containerFields,
			"volumes":        whole("ephemeral", "awsElasticBlockStore", "gcePersistentDisk", "iscsi", "rbd"),
		}),
		"status": whole("allocatedResources", "resources").with(Fields{
			"conditions":            whole("type", "reason", OfType+string(v1.PodResizePending)),
			"initContainerStatuses": resizeFields,
			"containerStatuses":     resizeFields,
		}),
	}
	// TraitFields are what the rest of its Traits are then made from.
	TraitFields = Fields{
		"metadata": {"namespace": nil, "labels": nil, "ownerReferences": ownerFields},
		"spec":     {"volumes": whole("persistentVolumeClaim")},
		"status":   whole("phase", "nominatedNodeName").with(Fields{"conditions": whole("type", "status", OfType+string(v1.PodReady))}),
	}
	// OwnPodFields are what the rest of a Pod is made from.
	OwnPodFields = Fields{
		"metadata": whole("name", "uid", "creationTimestamp", "deletionTimestamp").with(Fields{
			"annotations": whole(v1.MirrorPodAnnotationKey, v1.PodDeletionCost),
		}),
		"spec": whole("nodeName"),
		"status": whole("startTime").with(Fields{
			"conditions":            whole("type", "status", "reason", "lastTransitionTime", OfType+string(v1.PodReady), OfType+string(v1.PodScheduled)),
			"initContainerStatuses": whole("name", "restartCount"),
			"containerStatuses":     whole("restartCount"),
		}),
	}

	revisionLabel        = whole(appsv1.DefaultDeploymentUniqueLabelKey)
	idleReplicaSetFields = Fields{
		"metadata": ownedFields.with(Fields{"creationTimestamp": nil, "labels": revisionLabel}),
		"spec":     {"replicas": nil, "template": {"metadata": {"labels": revisionLabel}}},
		"status":   whole("replicas"),
	}
)

// Templates are hashed, so they are read whole.
var readings = map[Source]Reading{
	Pods: {Fields: SpecFields.with(TraitFields).with(OwnPodFields).with(Fields{"spec": {"affinity": requiredNodes(nil), "volumes": whole("name")}})},
	Nodes: {Fields: Fields{
		"metadata": labelledFields,
		"spec":     whole("providerID", "unschedulable", "taints"),
		"status":   {"allocatable": nil, "capacity": nil, "conditions": whole("type", "status")},
	}},
	ReplicaSets: {
		Fields: idleReplicaSetFields.with(Fields{"spec": whole("replicas", "template")}),
		Brief:  idleReplicaSetFields,
		Idle:   func(in runtime.Object) bool { return isIdle(in.(*appsv1.ReplicaSet)) },
	},
	Deployments:         {Fields: workloadFields},
	StatefulSets:        {Fields: workloadFields},
	DaemonSets:          {Fields: workloadFields},
	ControllerRevisions: {Fields: Fields{"metadata": ownedFields.with(whole("labels", "creationTimestamp")), "data": nil, "revision": nil}},
	Jobs:                {Fields: Fields{"metadata": ignoredFields}},
	HPAs:                {Fields: Fields{"metadata": ignoredFields, "spec": nil, "status": nil}},
	Namespaces:          {Fields: Fields{"metadata": labelledFields}},
	Claims:              {Fields: Fields{"metadata": namedFields.with(whole("deletionTimestamp")), "spec": whole("accessModes", "volumeName"), "status": whole("phase")}},
	Volumes:             {Fields: Fields{"metadata": labelledFields, "spec": nil}},
	CSINodes:            {Fields: Fields{"metadata": namedFields, "spec": nil}},
	NodeMetrics:         {Fields: Fields{"metadata": namedFields, "usage": nil}},
	PodMetrics:          {Fields: Fields{"metadata": namedFields, "timestamp": nil, "window": nil, "containers": nil}},
}
