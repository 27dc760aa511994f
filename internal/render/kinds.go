package render

import (
	"cmp"
	"strings"
)

// shortNames are kubectl's.
var shortNames = map[string]string{
	"deploy": "deployment", "sts": "statefulset", "ds": "daemonset", "rs": "replicaset", "cj": "cronjob",
	"hpa": "horizontalpodautoscaler", "no": "node",
}

// ParseKind takes kubectl's spellings, such as "deploy" and "Deployments.apps", and returns the kind in lower case and in the singular.
func ParseKind(kind string) string {
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	singular := strings.TrimSuffix(kind, "s")
	return cmp.Or(shortNames[kind], shortNames[singular], singular)
}
