apiVersion: v2
name: kube-headroom
description: Tells you, before it happens, that a rollout will hang or an autoscaler cannot do its job
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [prometheus, exporter, capacity, rollout, autoscaling]
annotations:
  artifacthub.io/license: Apache-2.0
