package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kube-headroom/kube-headroom/internal/cluster"
	"github.com/kube-headroom/kube-headroom/internal/render"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

// parseObject takes kubectl's spellings, such as "deploy/web", "Deployments.apps/web" and "sts db".
// The kind comes back in lower case and in the singular.
func parseObject(object, name string) (string, string, error) {
	kind, joinedName, joined := strings.Cut(object, "/")
	if kind == "" || joined == (name != "") || joined && joinedName == "" {
		return "", "", fmt.Errorf("name the object as KIND/NAME, such as deploy/web, not %q", strings.TrimSpace(object+" "+name))
	}
	return render.ParseKind(kind), cmp.Or(joinedName, name), nil
}

func (p *program) explain(ctx context.Context) error {
	kind, name, err := parseObject(p.object, p.name)
	if err != nil {
		return err
	}
	key, node := cluster.Key{Namespace: p.namespace(), Name: name}, ""
	if kind == report.NodeKind.Type() {
		key.Namespace, node = "", name
	}
	// Whoever names an object wants to see it, and a miss looks for near names everywhere.
	options := p.options
	options.Namespace, options.IgnoreNamespaces, options.IncludeIgnored = "", nil, true
	options.SkipRollouts, options.SkipHPAs = node != "", node != ""
	e, err := p.evaluate(ctx, options, node)
	if err != nil {
		return err
	}

	var named []cluster.Ref
	for _, ref := range e.Objects() {
		if ref.Name == name && strings.TrimSuffix(ref.Type(), "s") == kind {
			named = append(named, ref)
		}
	}
	found := slices.IndexFunc(named, func(ref cluster.Ref) bool { return ref.Key == key })
	anywhere := !p.live() && p.options.Namespace == "" // a saved cluster has no current namespace
	if anywhere && len(named) > 0 && !slices.ContainsFunc(named, func(ref cluster.Ref) bool { return ref.Key != named[0].Key }) {
		found = 0
	}
	if found < 0 {
		return e.miss(kind, key)
	}
	if unread := e.unread(); unread != "" && node == "" {
		fmt.Fprintf(p.stderr, "%s: this explanation may be incomplete. %s\n", programName, unread)
	}
	write := terminalOf(p.stdout).Explain
	if p.output == "json" {
		write = render.ExplainJSON
	}
	return write(p.stdout, e.Subject(named[found].Type(), named[found].Key), p.offer(e.applied))
}

// offer makes the commands that are offered reach the cluster that was read.
func (p *program) offer(applied *cluster.Snapshot) render.Offer {
	offer := render.Offer{Manifests: applied}
	if p.kubeconfig != "" {
		offer.KubectlFlags = append(offer.KubectlFlags, "--kubeconfig", p.kubeconfig)
	}
	if p.context != "" {
		offer.KubectlFlags = append(offer.KubectlFlags, "--context", p.context)
	}
	return offer
}

// miss says why there is nothing to explain.
func (e evaluation) miss(kind string, key cluster.Key) error {
	wanted := cluster.Ref{GroupKind: cluster.GroupKind{Kind: kind}, Key: key}
	if kind == report.HPAKind.Type() {
		wanted.GroupKind = report.HPAKind
	}
	text := "found no " + render.Arguments(wanted)
	if e.applied != nil {
		text += " among the workloads and HPAs that the manifests bear on"
	}
	if unread := e.unread(); unread != "" {
		return fmt.Errorf("cannot explain %s. %s", render.Arguments(wanted), unread)
	}
	if near := nearest(wanted, e.Objects()); len(near) > 0 {
		return fmt.Errorf("%s; did you mean %s?", text, strings.Join(near, ", or "))
	}
	return errors.New(text + "; explain takes a workload, an HPA or a node")
}

// unread names sources without which answers go missing, if there are any.
func (e evaluation) unread() string {
	for _, gap := range e.Check(nil, e.applied).Gaps {
		if gap.Needed && gap.Sources != nil {
			return gap.Detail()
		}
	}
	return ""
}
