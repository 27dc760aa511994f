// Package bench measures kube-headroom and kube-state-metrics against one real API server that holds a
// large generated cluster. Run it with make bench; docs/performance.md gives the method and the results.
package bench
