# Scrapes the chart's Service and loads the rules, for a Prometheus without the operator.
rule_files:
  - ../kube-headroom.yaml

scrape_configs:
  - job_name: kube-headroom
    scrape_interval: 30s
    # Matters with service discovery: "namespace" and "container" name the object reported on, not our pod.
    honor_labels: true
    static_configs:
      - targets: ["kube-headroom.monitoring.svc:10089"]
