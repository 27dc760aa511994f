apiVersion: v1
kind: Node
metadata: {name: system-1}
status:
  capacity: {cpu: "2", memory: 8Gi, pods: "110"}
