package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

const inPools = inCluster + `, pool=~"$pool"`

func pools() board {
	return board{
		uid: poolsUID, title: "Pools and nodes",
		description: "Requested against used, pod slots, and the largest pod that still fits.",
		variables: []*dashboard.QueryVariableBuilder{
			anyOf(variable("pool", "Pool", "headroom_pool_state{"+inCluster+"}")),
			variable("resource", "Rank nodes by", "headroom_node_request_ratio{"+inCluster+"}").Current(option("cpu", "cpu")),
			anyOf(namespaceVariable()),
		},
		rows: []row{poolsNow(), poolsOverTime(), fullestNodes()},
	}
}

func of(resource string) string { return fmt.Sprintf(", resource=%q", resource) }

func poolRequested(resource string) string {
	return merged("pool", "headroom_pool_request_ratio", inPools+of(resource))
}

func poolUsed(resource string) string {
	return merged("pool", "headroom_pool_usage_ratio", inPools+of(resource))
}

func largestPod(resource string) string {
	return merged("pool", "headroom_pool_largest_pod", inPools+of(resource))
}

func perNode(metric, resource string) string { return merged("node", metric, inCluster+of(resource)) }

// withPool adds the pool to per-node series, and drops the nodes of pools that are not chosen.
// It reads every node, so it is for the present only: graphs use the pools' own series.
func withPool(expr string) string {
	return fmt.Sprintf("%s * on (node) group_left () (%s)", merged("node, pool", "headroom_node_info", inPools), expr)
}

func poolsNow() row {
	unscheduled := func(title, unit, resource string) panel {
		return figure(title, "Demand of the pods that have no node yet, in the whole cluster.", unit,
			fmt.Sprintf("max(headroom_unscheduled_requested{%s%s}) or 0 * count(headroom_node_requested{%[1]s%[2]s})", inCluster, of(resource)))
	}
	schedulable := withPool(merged("node", "headroom_node_schedulable", inCluster))
	return row{"Now", []panel{
		figure("Nodes that take pods", "Ready, not cordoned and not virtual.", units.Short, "sum("+schedulable+")"),
		figure("Nodes that take none", "Cordoned, not Ready or virtual. They count as no room.", units.Short, "sum(1 - "+schedulable+")"),
		unscheduled("Unscheduled pods", units.Short, "pods"),
		unscheduled("Unscheduled CPU", "suffix: cores", "cpu"),
		unscheduled("Unscheduled memory", units.BytesIEC, "memory"),
		answerAge(),
		descending(list("Pools", "A full pool that can grow is healthy. The most free CPU and the most free memory may be on different nodes.",
			[]string{"pool", "state"},
			query{expr: merged("pool, state", "headroom_pool_state", inPools)},
			query{"CPU requested", units.PercentUnit, poolRequested("cpu")},
			query{"CPU used", units.PercentUnit, poolUsed("cpu")},
			query{"memory requested", units.PercentUnit, poolRequested("memory")},
			query{"memory used", units.PercentUnit, poolUsed("memory")},
			query{"pod slots taken", units.PercentUnit, poolRequested("pods")},
			query{"largest pod, CPU", "suffix: cores", largestPod("cpu")},
			query{"largest pod, memory", units.BytesIEC, largestPod("memory")},
		), "CPU requested").Span(24),
	}}
}

func poolsOverTime() row {
	against := func(title, resource string) panel {
		return graph(title, "Shares of allocatable on the nodes that take pods. The scheduler goes by requests alone; use needs the metrics API.",
			query{"{{pool}} requested", units.PercentUnit, poolRequested(resource)},
			query{"{{pool}} used", units.PercentUnit, poolUsed(resource)}).AxisSoftMax(1)
	}
	return row{"Over time", []panel{
		against("CPU: requested against used", "cpu"),
		against("Memory: requested against used", "memory"),
		graph("Pod slots taken", "A node with no free slot takes no pod, however small.",
			query{"{{pool}}", units.PercentUnit, poolRequested("pods")}).AxisSoftMax(1).Span(8),
		graph("Largest pod that fits: CPU", "The most free CPU on one node that has a pod slot.",
			query{"{{pool}}", "suffix: cores", largestPod("cpu")}).Span(8),
		graph("Largest pod that fits: memory", "The most free memory on one node that has a pod slot.",
			query{"{{pool}}", units.BytesIEC, largestPod("memory")}).Span(8),
	}}
}

func fullestNodes() row {
	fullest := top(withPool(perNode("headroom_node_request_ratio", "$resource")))
	column := func(name, metric, resource string) query {
		return query{name, units.PercentUnit, withPool(perNode(metric, resource)) + "\nand " + fullest}
	}
	return row{"Nodes and workloads", []panel{
		descending(list("Fullest nodes", fmt.Sprintf("The %d nodes with the most $resource requested. To see by whom, run kube-headroom explain node/NAME.", maxRows),
			[]string{"node", "pool"},
			query{"ranking resource", units.PercentUnit, fullest},
			column("CPU requested", "headroom_node_request_ratio", "cpu"),
			column("CPU used", "headroom_node_usage_ratio", "cpu"),
			column("memory requested", "headroom_node_request_ratio", "memory"),
			column("memory used", "headroom_node_usage_ratio", "memory"),
			column("pod slots taken", "headroom_node_request_ratio", "pods"),
		), "ranking resource").Span(24).Height(12),
		list("Rollouts short of room", fmt.Sprintf("Up to %d workloads whose rollout is blocked, at risk or waits for a node because this pool lacks room.", maxRows),
			[]string{"pool", "namespace", "workload_type", "workload"},
			query{expr: top(merged("pool, "+workloadKey, "headroom_rollout_blocking_pool", inNamespaces+`, pool=~"$pool"`))}).Span(24),
	}}
}
