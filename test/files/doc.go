// Package files checks the reader of saved clusters and manifests, and the demo, against a real control plane.
package files
