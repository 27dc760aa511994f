package watch

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/diff"
	"sigs.k8s.io/randfill"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
)

type protobufObject interface {
	runtime.Object
	Marshal() ([]byte, error)
	Unmarshal(data []byte) error
}

func pick[T any](c randfill.Continue, choices ...T) T { return choices[c.Intn(len(choices))] }

// filler fills every field at random, but from few values, among them those that conversions look for.
func filler(seed int64) *randfill.Filler {
	word := func(c randfill.Continue) string {
		return pick(c, "", "a", "b", "true", "7", "Unschedulable", "DaemonSet", "apps/v1")
	}
	return randfill.NewWithSeed(seed).NilChance(0.3).NumElements(1, 2).MaxDepth(14).Funcs(
		func(s *string, c randfill.Continue) { *s = word(c) },
		func(n *int32, c randfill.Continue) { *n = pick[int32](c, 0, 0, 1, 300) },
		func(q *resource.Quantity, c randfill.Continue) { *q = resource.MustParse(pick(c, "1", "250m", "1Gi")) },
		func(m *map[string]string, c randfill.Continue) {
			*m = map[string]string{}
			for range c.Intn(5) {
				(*m)[pick(c, "a", "status", cluster.IgnoreAnnotation, v1.PodDeletionCost, v1.MirrorPodAnnotationKey, v1.LabelTopologyZone,
					"kubernetes.io/limit-ranger", appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey)] = word(c)
			}
		},
		func(s *v1.ResourceName, c randfill.Continue) { *s = pick(c, v1.ResourceCPU, v1.ResourceMemory) },
		func(s *v1.ConditionStatus, c randfill.Continue) { *s = pick(c, v1.ConditionTrue, v1.ConditionFalse) },
		func(s *v1.NodeConditionType, c randfill.Continue) { *s = pick(c, v1.NodeReady, v1.NodeDiskPressure) },
		func(s *v1.PodConditionType, c randfill.Continue) {
			*s = pick(c, v1.PodReady, v1.PodScheduled, v1.PodResizePending)
		},
		func(s *v1.PersistentVolumeClaimPhase, c randfill.Continue) {
			*s = pick(c, v1.ClaimPending, v1.ClaimLost, v1.ClaimBound)
		},
		func(s *v1.PersistentVolumeAccessMode, c randfill.Continue) {
			*s = pick(c, v1.ReadWriteOnce, v1.ReadWriteOncePod, v1.ReadWriteMany)
		},
		func(s *v1.ContainerRestartPolicy, _ randfill.Continue) { *s = v1.ContainerRestartPolicyAlways },
		func(s *v1.PreemptionPolicy, _ randfill.Continue) { *s = v1.PreemptNever },
		func(s *v1.UnsatisfiableConstraintAction, c randfill.Continue) {
			*s = pick(c, v1.DoNotSchedule, v1.ScheduleAnyway)
		},
		func(a *v1.ExecAction, _ randfill.Continue) { a.Command = []string{"sleep", "5"} },
		func(r *runtime.RawExtension, _ randfill.Continue) {
			r.Raw = []byte(`{"spec":{"template":{"spec":{"containers":[{"name":"a"}]}}}}`)
		},
		func(f *metav1.FieldsV1, _ randfill.Continue) { *f = *metav1.NewFieldsV1("{}") },
	)
}

// A conversion that reads a field which cluster.Fields leaves out fails here.
func TestPrunedAndFullDecodingConvertEqually(t *testing.T) {
	for _, kind := range cluster.Kinds {
		if _, ok := kind.New().(protobufObject); !ok {
			continue
		}
		t.Run(string(kind.Source), func(t *testing.T) {
			d, cases := newDecoder(kind), int64(100)
			if kind.Source == cluster.Pods {
				cases = 600
			}
			var got, want []cluster.Object
			for seed := range cases {
				object := kind.New().(protobufObject)
				filler(seed).Fill(object)
				message := must(object.Marshal())
				full := kind.New().(protobufObject)
				if err := full.Unmarshal(message); err != nil {
					t.Fatal(err)
				}
				decoded := must(d.decode(encoded{message, true}))
				if usage, lent := decoded.(*cluster.PodUsage); lent {
					decoded = &cluster.PodUsage{Key: usage.Key, Sample: cluster.Sample{Since: usage.Since, Containers: slices.Concat(usage.Containers)}}
				}
				got, want = append(got, decoded), append(want, kind.Convert(full))
			}
			// Comparing last also shows an object that shares memory with what the decoder uses again.
			for seed := range got {
				if !reflect.DeepEqual(got[seed], want[seed]) {
					t.Fatalf("seed %d: pruning changed the result:\n%s", seed, diff.Diff(want[seed], got[seed]))
				}
			}
		})
	}
}

// Each pod differs from the one before in one random part, which the decoder must not take from its sibling.
func TestSiblingsConvertEqually(t *testing.T) {
	kind, reused := cluster.KindOf(cluster.Pods), 0
	d, sibling := newDecoder(kind), &cluster.Pod{}
	for seed := range int64(150) {
		random, fill, pod := rand.New(rand.NewPCG(uint64(seed), 0)), filler(seed), &v1.Pod{}
		fill.Fill(pod)
		for i := range pod.Spec.Volumes {
			if seed%5 > 0 {
				pod.Spec.Volumes[i].Ephemeral = nil // or hardly any pod would share
			}
		}
		for step := range 60 {
			fill.Fill(randomPart(random, reflect.ValueOf(pod).Elem(), 2+random.IntN(5)).Addr().Interface())
			message, full := must(pod.Marshal()), &v1.Pod{}
			if err := full.Unmarshal(message); err != nil {
				t.Fatal(err)
			}
			got := must(d.decode(encoded{message, true})).(*cluster.Pod)
			if want := kind.Convert(full); !reflect.DeepEqual(got, want) {
				t.Fatalf("seed %d, step %d:\n%s", seed, step, diff.Diff(want, got))
			}
			if got.Traits == sibling.Traits {
				reused++
			}
			sibling = got
		}
	}
	if reused < 1000 {
		t.Errorf("only %d pods were converted as siblings", reused)
	}
}

// randomPart walks down at most depth fields.
func randomPart(random *rand.Rand, v reflect.Value, depth int) reflect.Value {
	switch {
	case depth == 0:
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return randomPart(random, v.Elem(), depth)
	case v.Kind() == reflect.Slice && v.Len() > 0:
		return randomPart(random, v.Index(random.IntN(v.Len())), depth)
	case v.Kind() == reflect.Struct && v.NumField() > 0 && v.Type() != reflect.TypeFor[resource.Quantity]():
		if field := v.Field(random.IntN(v.NumField())); field.CanSet() {
			return randomPart(random, field, depth-1)
		}
	}
	return v
}

func TestPruningDropsWhatIsNotRead(t *testing.T) {
	pod := testPod("a", "1")
	pod.Annotations = map[string]string{v1.LastAppliedConfigAnnotation: "{}", v1.PodDeletionCost: "1"}
	pod.Spec.Containers[0].Env = []v1.EnvVar{{Name: "PASSWORD", Value: "secret"}}
	d, got := newDecoder(cluster.KindOf(cluster.Pods)), &v1.Pod{}
	if err := d.unmarshal(must(pod.Marshal()), d.full, got); err != nil || len(got.Annotations) != 1 || got.Spec.Containers[0].Env != nil || got.Spec.Containers[0].Name != "app" {
		t.Errorf("decoded %s", must(json.Marshal(got)))
	}
}

func FuzzDecode(f *testing.F) {
	message := must(testPod("a", "1").Marshal())
	for cut := range message {
		f.Add(message[:cut])
	}
	d := newDecoder(cluster.KindOf(cluster.Pods))
	f.Fuzz(func(t *testing.T, message []byte) {
		object, err := d.decode(encoded{message, true})
		if (object == nil) == (err == nil) {
			t.Fatalf("got %v and %v", object, err)
		}
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
