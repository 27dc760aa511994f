package cluster

import (
	"cmp"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// AutoscalerStatusKey names the only ConfigMap that is read.
var AutoscalerStatusKey = Key{"kube-system", "cluster-autoscaler-status"}

// AutoscalerStatus is the Cluster Autoscaler's report on its node groups.
type AutoscalerStatus struct {
	Key
	Unreadable string // why nothing else here is set, as a clause about the status

	Updated Time // the start of the autoscaler's last loop; it moves whether or not anything changed
	Halted  bool // so many nodes are unready that it scales nothing
	Groups  []NodeGroup
}

// NodeGroup is a cloud's group of like nodes, which the Cluster Autoscaler resizes.
type NodeGroup struct {
	Name        string
	Target, Max int
	Registered  int // its Node objects
	Coming      int // the part of Target that is still starting
	Unhealthy   bool
	BackedOff   bool   // a scale-up failed, and none is tried for a while
	ErrorCode   string // the cloud's reason for that, if given
}

// statusDocument is the part that we read of the YAML that the Cluster Autoscaler has written since 1.30.
type statusDocument struct {
	Time             string
	AutoscalerStatus string
	ClusterWide      struct {
		Health struct{ Status, LastProbeTime string }
	}
	NodeGroups []groupDocument
}

type groupDocument struct {
	Name   string
	Health struct {
		Status                       string
		CloudProviderTarget, MaxSize *int32
		NodeCounts                   struct {
			Registered struct {
				Total, Ready, NotStarted int32
				Unready                  struct{ Total int32 }
			}
			Unregistered, LongUnregistered int32
		}
	}
	ScaleUp struct {
		Status      string
		BackoffInfo struct{ ErrorCode string }
	}
}

func convertAutoscalerStatus(in *v1.ConfigMap) *AutoscalerStatus {
	unreadable := func(why string) *AutoscalerStatus {
		return &AutoscalerStatus{Key: keyOf(&in.ObjectMeta), Unreadable: why}
	}
	text := in.Data["status"]
	var doc statusDocument
	switch {
	case strings.HasPrefix(text, "Cluster-autoscaler status at"):
		return unreadable("is in the text form of releases before 1.30")
	case yaml.Unmarshal([]byte(text), &doc) != nil || doc.AutoscalerStatus == "":
		return unreadable("is not in the expected YAML form")
	case doc.AutoscalerStatus != "Running":
		return unreadable("says that it is not running yet")
	}
	status := &AutoscalerStatus{
		Key: keyOf(&in.ObjectMeta),
		// The other probe times mislead: an empty group has none, and scale-down's stops during a scale-up.
		Updated: cmp.Or(statusTime(doc.Time), statusTime(doc.ClusterWide.Health.LastProbeTime)),
		Halted:  doc.ClusterWide.Health.Status == "Unhealthy",
	}
	if status.Updated == 0 {
		return unreadable("has no readable time")
	}
	for i := range doc.NodeGroups {
		group := &doc.NodeGroups[i]
		if group.Health.CloudProviderTarget == nil || group.Health.MaxSize == nil {
			return unreadable("has a node group with no target or maximum")
		}
		status.Groups = append(status.Groups, group.convert())
	}
	return status
}

func (d *groupDocument) convert() NodeGroup {
	counts := &d.Health.NodeCounts
	group := NodeGroup{
		Name:       d.Name,
		Target:     max(0, int(*d.Health.CloudProviderTarget)),
		Max:        max(0, int(*d.Health.MaxSize)),
		Registered: int(counts.Registered.Total),
		Unhealthy:  d.Health.Status == "Unhealthy" || d.ScaleUp.Status == "Unhealthy",
		BackedOff:  d.ScaleUp.Status == "Backoff",
		ErrorCode:  d.ScaleUp.BackoffInfo.ErrorCode,
	}
	missing := group.Target - int(counts.Registered.Ready) - int(counts.Registered.Unready.Total) - int(counts.LongUnregistered)
	if d.ScaleUp.Status != "InProgress" {
		missing = min(missing, int(counts.Registered.NotStarted)+int(counts.Unregistered))
	}
	group.Coming = max(0, missing)
	return group
}

// statusTime reads either of the two forms of time in the status, or returns zero.
func statusTime(text string) Time {
	for _, layout := range []string{"2006-01-02 15:04:05 -0700 MST", time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil {
			return Time(t.Unix())
		}
	}
	return 0
}
