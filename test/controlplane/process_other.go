//go:build !linux

package controlplane

import "syscall"

// dieWithParent has no equivalent outside Linux: children end in the test's cleanup.
func dieWithParent() *syscall.SysProcAttr { return nil }
