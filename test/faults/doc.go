// Package faults breaks a real control plane, or the way to it, under the running exporter.
package faults
