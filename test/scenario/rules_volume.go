package scenario

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-headroom/kube-headroom/test/controlplane"
)

func volumes(c *Case) {
	w := c.Workload
	if w.Kind == StatefulSet {
		c.note("a zonal disk each")
		w.Claims = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: claimSpec(corev1.ReadWriteOnce)}}
		// Spare claims let a change scale the set up, with no provisioner here to make them.
		for ordinal := range int(w.Replicas) + maxScaleUp {
			c.pinToZone(c.AddClaim(fmt.Sprintf("data-%s-%d", w.Name, ordinal), corev1.ReadWriteOnce), ordinal%c.domains(corev1.LabelTopologyZone))
		}
		return
	}
	mode := corev1.ReadWriteMany
	if w.Kind == Deployment && w.Replicas > 0 {
		mode = oneOf(c, corev1.ReadWriteMany, corev1.ReadWriteMany, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
	}
	if mode != corev1.ReadWriteMany {
		w.Replicas = 1
	}
	c.note("%s volume", mode)
	volume := c.Mount("data", mode)
	if w.Kind == Deployment && c.chance(70) {
		c.pinToZone(volume, c.rand.IntN(c.domains(corev1.LabelTopologyZone)))
	}
}

func (c *Case) pinToZone(volume *corev1.PersistentVolume, zone int) {
	if c.chance(70) {
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: c.zoneSelector(zone)}
	} else {
		volume.Labels[corev1.LabelTopologyZone] = c.Zone(zone)
	}
}

// Mount gives the workload's pods a bound claim, and returns its volume.
func (c *Case) Mount(claim string, mode corev1.PersistentVolumeAccessMode) *corev1.PersistentVolume {
	c.pod().Volumes = append(c.pod().Volumes, corev1.Volume{
		Name: claim, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}},
	})
	return c.AddClaim(claim, mode)
}

// AddClaim adds a claim and a CSI volume for the real controller to bind, and returns the volume.
func (c *Case) AddClaim(name string, mode corev1.PersistentVolumeAccessMode) *corev1.PersistentVolume {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: c.meta(name), Spec: claimSpec(mode)}
	volume := &corev1.PersistentVolume{ObjectMeta: c.clusterMeta(name), Spec: corev1.PersistentVolumeSpec{
		AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests,
		ClaimRef: &corev1.ObjectReference{Namespace: c.Name, Name: name},
	}}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "disk.scenario.test", VolumeHandle: volume.Name}
	claim.Spec.VolumeName = volume.Name
	c.Objects = append(c.Objects, volume, claim)
	return volume
}

func claimSpec(mode corev1.PersistentVolumeAccessMode) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{mode},
		Resources:   corev1.VolumeResourceRequirements{Requests: controlplane.Resources("storage", "1Gi")},
	}
}
