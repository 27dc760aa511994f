package bench

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func (a *app) container(name string, age, variables int, requirements v1.ResourceRequirements) v1.Container {
	c := v1.Container{
		Name: name, Image: fmt.Sprintf("registry.example/%s:1.%d", a.name, 20-age), Resources: requirements,
		Ports:          []v1.ContainerPort{{Name: name, ContainerPort: int32(8080 + variables), Protocol: v1.ProtocolTCP}},
		ReadinessProbe: &v1.Probe{ProbeHandler: v1.ProbeHandler{HTTPGet: &v1.HTTPGetAction{Path: "/ready", Port: intstr.FromString(name)}}},
	}
	for i := range variables {
		c.Env = append(c.Env, v1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: fmt.Sprintf("value-%d-of-%s", i, a.name)})
	}
	return c
}

// template gives nearly every Deployment a size of its own, and mixes the placement rules.
func (a *app) template(age int) v1.PodTemplateSpec {
	memory := fmt.Sprintf("%dMi", 256+a.id%641)
	t := v1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app.kubernetes.io/name": a.name, "app.kubernetes.io/part-of": a.namespace, "tier": "backend"}},
		Spec: v1.PodSpec{Containers: []v1.Container{a.container("app", age, 8, v1.ResourceRequirements{
			Requests: resources("cpu", fmt.Sprintf("%dm", 50+a.id*37%251), "memory", memory), Limits: resources("memory", memory),
		})}},
	}
	if a.id%3 == 0 {
		proxy := v1.ResourceRequirements{Requests: resources("cpu", "50m", "memory", "64Mi"), Limits: resources("cpu", "500m", "memory", "128Mi")}
		if a.id%33 == 0 {
			proxy = v1.ResourceRequirements{}
		}
		t.Spec.Containers = append(t.Spec.Containers, a.container("proxy", age, 2, proxy))
	}
	if a.pool == everyPool || a.pool == pools-1 || a.id == 0 {
		t.Spec.Tolerations = []v1.Toleration{{Key: "dedicated", Operator: v1.TolerationOpExists}}
	}
	if a.pool != everyPool {
		a.constrain(&t.Spec)
	}
	return t
}

func (a *app) constrain(spec *v1.PodSpec) {
	pool := fmt.Sprint("pool-", a.pool)
	switch a.id % 7 {
	case 0:
		spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{LabelSelector: a.selector(), TopologyKey: v1.LabelHostname}},
		}}
	case 1, 2:
		spec.NodeSelector = map[string]string{poolLabel: pool}
	case 3:
		spec.Affinity = requireNodes(v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{{Key: poolLabel, Operator: v1.NodeSelectorOpIn, Values: []string{pool, "pool-0"}}}})
	case 4:
		spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: v1.LabelTopologyZone, WhenUnsatisfiable: v1.DoNotSchedule, LabelSelector: a.selector()}}
	}
}

func requireNodes(term v1.NodeSelectorTerm) *v1.Affinity {
	return &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{term}}}}
}

// pod is the template as its controller, admission and a kubelet leave it.
func (p placedPod) pod() *v1.Pod {
	template, id := p.template(0), hash(p.id, p.ordinal)
	pod := &v1.Pod{TypeMeta: typed("v1", "Pod"), Spec: template.Spec}
	owner, kind, revisionLabel := p.name+"-"+p.revision(0), "ReplicaSet", appsv1.DefaultDeploymentUniqueLabelKey
	pod.Spec.NodeName = nodeName(p.node)
	if p.pool == everyPool {
		owner, kind, revisionLabel = p.name, "DaemonSet", appsv1.ControllerRevisionHashLabelKey
		pod.Spec.Affinity = requireNodes(v1.NodeSelectorTerm{MatchFields: []v1.NodeSelectorRequirement{{Key: "metadata.name", Operator: v1.NodeSelectorOpIn, Values: []string{pod.Spec.NodeName}}}})
	}
	template.Labels[revisionLabel] = p.revision(0)
	pod.ObjectMeta = metadata(p.namespace, owner+"-"+id[:9], template.Labels)
	pod.GenerateName, pod.OwnerReferences = owner+"-", controlledBy(appsVersion, kind, p.namespace, owner)

	token := "kube-api-access-" + id[9:14]
	pod.Spec.Volumes = []v1.Volume{{Name: token, VolumeSource: v1.VolumeSource{Projected: &v1.ProjectedVolumeSource{Sources: []v1.VolumeProjection{
		{ServiceAccountToken: &v1.ServiceAccountTokenProjection{Path: "token"}},
		{ConfigMap: &v1.ConfigMapProjection{LocalObjectReference: v1.LocalObjectReference{Name: "kube-root-ca.crt"}}},
	}}}}}
	for _, taint := range []string{v1.TaintNodeNotReady, v1.TaintNodeUnreachable} {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, v1.Toleration{Key: taint, Operator: v1.TolerationOpExists, Effect: v1.TaintEffectNoExecute, TolerationSeconds: new(int64(300))})
	}
	pod.Spec.Priority, pod.Spec.PreemptionPolicy = new(int32(0)), new(v1.PreemptLowerPriority)

	started := metav1.Unix(created.Unix()+int64(p.id+p.ordinal*7), 0)
	pod.CreationTimestamp = started
	pod.Status = v1.PodStatus{Phase: v1.PodRunning, StartTime: &started, QOSClass: v1.PodQOSBurstable, HostIP: "10.0.0.1", PodIP: "10.128.0.1"}
	for _, condition := range []v1.PodConditionType{v1.PodReadyToStartContainers, v1.PodInitialized, v1.PodReady, v1.ContainersReady, v1.PodScheduled} {
		pod.Status.Conditions = append(pod.Status.Conditions, v1.PodCondition{Type: condition, Status: v1.ConditionTrue, LastTransitionTime: started})
	}
	for i := range pod.Spec.Containers {
		c := &pod.Spec.Containers[i]
		c.VolumeMounts = []v1.VolumeMount{{Name: token, ReadOnly: true, MountPath: "/var/run/secrets/kubernetes.io/serviceaccount"}}
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, v1.ContainerStatus{
			Name: c.Name, Ready: true, Started: new(true), State: v1.ContainerState{Running: &v1.ContainerStateRunning{StartedAt: started}},
			Image: c.Image, ImageID: c.Image + "@sha256:" + hash(c.Image), ContainerID: "containerd://" + hash(id, i),
			AllocatedResources: c.Resources.Requests, Resources: &c.Resources,
		})
	}
	return pod
}
