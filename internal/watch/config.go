package watch

import (
	"errors"
	"fmt"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs that kubectl accepts may name it
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// ErrNoCluster is wrapped by Config's error when nothing at all names a cluster.
var ErrNoCluster = errors.New("no cluster found")

// Config finds the cluster as kubectl does: in the given file, else KUBECONFIG, else ~/.kube/config,
// else the pod's service account. Unlike kubectl, it never falls back on localhost:8080.
func Config(kubeconfig, context string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	rules.MigrationRules = nil // they would write to the home directory
	rules.WarnIfAllMissing = false
	tried := strings.Join(rules.GetLoadingPrecedence(), ", ")

	loaded, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading kubeconfig %s: %w", tried, err)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	switch {
	case err == nil:
		return config, nil
	case !clientcmd.IsEmptyConfig(err):
		return nil, fmt.Errorf("kubeconfig %s: %w", tried, err)
	case kubeconfig != "" || context != "":
		return nil, fmt.Errorf("%w: kubeconfig %s has no current context with a server", ErrNoCluster, tried)
	}
	config, err = rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return nil, fmt.Errorf("%w: no current context in %s, and not running in a pod", ErrNoCluster, tried)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: no current context in %s, and no service account in this pod: %w", ErrNoCluster, tried, err)
	}
	return config, nil
}
