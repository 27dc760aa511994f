package files

import (
	"cmp"
	"iter"
	"strings"

	v1 "k8s.io/api/core/v1"
)

func containersOf(spec *v1.PodSpec) iter.Seq[*v1.Container] {
	return func(yield func(*v1.Container) bool) {
		for _, containers := range [][]v1.Container{spec.InitContainers, spec.Containers} {
			for i := range containers {
				if !yield(&containers[i]) {
					return
				}
			}
		}
	}
}

// setTemplateDefaults fills in every field that the API server does, whether an answer depends on it or
// not: a manifest starts no rollout only if its template then equals the live one.
func setTemplateDefaults(spec *v1.PodSpec) {
	fill(&spec.DNSPolicy, v1.DNSClusterFirst)
	fill(&spec.RestartPolicy, v1.RestartPolicyAlways)
	fill(&spec.SchedulerName, v1.DefaultSchedulerName)
	fill(&spec.SecurityContext, &v1.PodSecurityContext{})
	fill(&spec.TerminationGracePeriodSeconds, new(int64(v1.DefaultTerminationGracePeriodSeconds)))
	spec.ServiceAccountName = cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount)
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	roundUp(spec.Overhead)
	if spec.Resources != nil {
		roundUp(spec.Resources.Requests, spec.Resources.Limits)
	}
	for c := range containersOf(spec) {
		setContainerDefaults(c)
	}
	for i := range spec.Volumes {
		setVolumeDefaults(&spec.Volumes[i].VolumeSource)
		setDiskDefaults(&spec.Volumes[i].VolumeSource)
	}
}

func setContainerDefaults(c *v1.Container) {
	fill(&c.ImagePullPolicy, pullPolicy(c.Image))
	fill(&c.TerminationMessagePath, v1.TerminationMessagePathDefault)
	fill(&c.TerminationMessagePolicy, v1.TerminationMessageReadFile)
	roundUp(c.Resources.Requests, c.Resources.Limits)
	for i := range c.Ports {
		fill(&c.Ports[i].Protocol, v1.ProtocolTCP)
	}
	for i := range c.Env {
		if from := c.Env[i].ValueFrom; from != nil {
			setFieldRefDefaults(from.FieldRef)
			if from.FileKeyRef != nil {
				fill(&from.FileKeyRef.Optional, new(false))
			}
		}
	}
	for _, probe := range []*v1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe != nil {
			setProbeDefaults(probe)
		}
	}
	if c.Lifecycle != nil {
		for _, hook := range []*v1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if hook != nil {
				setHTTPDefaults(hook.HTTPGet)
			}
		}
	}
}

// pullPolicy is Always for the tag "latest", which an image with neither tag nor digest has.
func pullPolicy(image string) v1.PullPolicy {
	name, _, hasDigest := strings.Cut(image, "@")
	_, tag, hasTag := strings.Cut(name[strings.LastIndexByte(name, '/')+1:], ":")
	if tag == "latest" || (image != "" && !hasTag && !hasDigest) {
		return v1.PullAlways
	}
	return v1.PullIfNotPresent
}

func setProbeDefaults(probe *v1.Probe) {
	fill(&probe.TimeoutSeconds, 1)
	fill(&probe.PeriodSeconds, 10)
	fill(&probe.SuccessThreshold, 1)
	fill(&probe.FailureThreshold, 3)
	setHTTPDefaults(probe.HTTPGet)
	if probe.GRPC != nil {
		fill(&probe.GRPC.Service, new(""))
	}
}

func setHTTPDefaults(get *v1.HTTPGetAction) {
	if get != nil {
		fill(&get.Path, "/")
		fill(&get.Scheme, v1.URISchemeHTTP)
	}
}

func setFieldRefDefaults(ref *v1.ObjectFieldSelector) {
	if ref != nil {
		fill(&ref.APIVersion, "v1")
	}
}

func setDownwardDefaults(items []v1.DownwardAPIVolumeFile) {
	for i := range items {
		setFieldRefDefaults(items[i].FieldRef)
	}
}

func setVolumeDefaults(v *v1.VolumeSource) {
	fill(v, v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}})
	switch {
	case v.Secret != nil:
		fill(&v.Secret.DefaultMode, new(v1.SecretVolumeSourceDefaultMode))
	case v.ConfigMap != nil:
		fill(&v.ConfigMap.DefaultMode, new(v1.ConfigMapVolumeSourceDefaultMode))
	case v.DownwardAPI != nil:
		fill(&v.DownwardAPI.DefaultMode, new(v1.DownwardAPIVolumeSourceDefaultMode))
		setDownwardDefaults(v.DownwardAPI.Items)
	case v.Projected != nil:
		fill(&v.Projected.DefaultMode, new(v1.ProjectedVolumeSourceDefaultMode))
		for _, source := range v.Projected.Sources {
			if source.DownwardAPI != nil {
				setDownwardDefaults(source.DownwardAPI.Items)
			}
			if source.ServiceAccountToken != nil {
				fill(&source.ServiceAccountToken.ExpirationSeconds, new(int64(3600)))
			}
			if source.PodCertificate != nil {
				fill(&source.PodCertificate.MaxExpirationSeconds, new(int32(86400)))
			}
		}
	case v.HostPath != nil:
		fill(&v.HostPath.Type, new(v1.HostPathUnset))
	case v.Image != nil:
		fill(&v.Image.PullPolicy, pullPolicy(v.Image.Reference))
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		claim := &v.Ephemeral.VolumeClaimTemplate.Spec
		fill(&claim.VolumeMode, new(v1.PersistentVolumeFilesystem))
		roundUp(claim.Resources.Requests, claim.Resources.Limits)
	}
}

func setDiskDefaults(v *v1.VolumeSource) {
	switch {
	case v.ISCSI != nil:
		fill(&v.ISCSI.ISCSIInterface, "default")
	case v.RBD != nil:
		fill(&v.RBD.RBDPool, "rbd")
		fill(&v.RBD.RadosUser, "admin")
		fill(&v.RBD.Keyring, "/etc/ceph/keyring")
	case v.AzureDisk != nil:
		fill(&v.AzureDisk.CachingMode, new(v1.AzureDataDiskCachingReadWrite))
		fill(&v.AzureDisk.Kind, new(v1.AzureSharedBlobDisk))
		fill(&v.AzureDisk.FSType, new("ext4"))
		fill(&v.AzureDisk.ReadOnly, new(false))
	case v.ScaleIO != nil:
		fill(&v.ScaleIO.StorageMode, "ThinProvisioned")
		fill(&v.ScaleIO.FSType, "xfs")
	}
}
