package cluster

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// Claim is a PersistentVolumeClaim.
type Claim struct {
	Key
	Volume  string // empty until bound
	Lost    bool   // lost or being deleted: no new pod can use it
	OnePod  bool   // ReadWriteOncePod
	OneNode bool   // ReadWriteOnce alone
}

func convertClaim(in *v1.PersistentVolumeClaim) *Claim {
	claim := &Claim{
		Key:     keyOf(&in.ObjectMeta),
		Lost:    in.Status.Phase == v1.ClaimLost || in.DeletionTimestamp != nil,
		OnePod:  slices.Contains(in.Spec.AccessModes, v1.ReadWriteOncePod),
		OneNode: slices.Equal(in.Spec.AccessModes, []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce}),
	}
	if in.Status.Phase != v1.ClaimPending {
		claim.Volume = in.Spec.VolumeName
	}
	return claim
}

// Volume is a PersistentVolume.
type Volume struct {
	Key
	NodeAffinity *v1.NodeSelector
	Zones        map[string]string // its zone and region labels
	Driver       string            // the CSI driver, if any
	OneNode      bool              // a disk that attaches to one node at a time
}

// ZoneLabels are the node labels that the scheduler compares with a volume's, each GA key before its beta form.
var ZoneLabels = [...]string{v1.LabelTopologyZone, v1.LabelFailureDomainBetaZone, v1.LabelTopologyRegion, v1.LabelFailureDomainBetaRegion}

func convertVolume(in *v1.PersistentVolume) *Volume {
	volume := &Volume{Key: Key{Name: in.Name}}
	if in.Spec.NodeAffinity != nil {
		volume.NodeAffinity = in.Spec.NodeAffinity.Required
	}
	for _, key := range ZoneLabels {
		if value, ok := in.Labels[key]; ok {
			if volume.Zones == nil {
				volume.Zones = map[string]string{}
			}
			volume.Zones[key] = intern(value)
		}
	}
	s := &in.Spec.PersistentVolumeSource
	if s.CSI != nil {
		volume.Driver = intern(s.CSI.Driver)
	}
	attaches := s.CSI != nil || s.AWSElasticBlockStore != nil || s.GCEPersistentDisk != nil || s.AzureDisk != nil ||
		s.Cinder != nil || s.VsphereVolume != nil || s.ISCSI != nil || s.FC != nil || s.RBD != nil
	volume.OneNode = attaches && !slices.Contains(in.Spec.AccessModes, v1.ReadWriteMany) && !slices.Contains(in.Spec.AccessModes, v1.ReadOnlyMany)
	return volume
}

// CSINode holds how many volumes each driver can attach to the node of the same name.
type CSINode struct {
	Key
	Limits []AttachLimit
}

// AttachLimit is one driver's limit on one node.
type AttachLimit struct {
	Driver string
	Count  int32
}

func convertCSINode(in *storagev1.CSINode) *CSINode {
	node := &CSINode{Key: Key{Name: intern(in.Name)}}
	for _, driver := range in.Spec.Drivers {
		if driver.Allocatable != nil && driver.Allocatable.Count != nil {
			node.Limits = append(node.Limits, AttachLimit{intern(driver.Name), *driver.Allocatable.Count})
		}
	}
	return node
}
