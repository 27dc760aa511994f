package scenario

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const injectLabel = "scenario.test/inject"

// startWebhook registers a real mutating webhook that runs each case's Inject.
func (w *World) startWebhook() {
	injectors := map[string]func(*corev1.PodSpec){}
	for _, c := range w.Cases {
		injectors[c.Name] = c.Inject
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if err := inject(response, request, injectors); err != nil {
			http.Error(response, err.Error(), http.StatusBadRequest)
		}
	}))
	w.t.Cleanup(server.Close)
	w.Create(&registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "inject"},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name:              "inject.scenario.test",
			ClientConfig:      registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{injectLabel: "true"}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
			SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"}, TimeoutSeconds: new(int32(30)),
		}},
	})
}

func inject(response http.ResponseWriter, request *http.Request, injectors map[string]func(*corev1.PodSpec)) error {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
		return err
	}
	var pod corev1.Pod
	if err := json.Unmarshal(review.Request.Object.Raw, &pod); err != nil {
		return err
	}
	injectors[review.Request.Namespace](&pod.Spec)
	type operation struct {
		Op    string         `json:"op"`
		Path  string         `json:"path"`
		Value corev1.PodSpec `json:"value"`
	}
	patch, err := json.Marshal([]operation{{"replace", "/spec", pod.Spec}})
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, Patch: patch, PatchType: new(admissionv1.PatchTypeJSONPatch)}
	return errors.Join(err, json.NewEncoder(response).Encode(review))
}
