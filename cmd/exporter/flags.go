package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/promslog"
	promslogflag "github.com/prometheus/common/promslog/flag"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"
	"github.com/prometheus/exporter-toolkit/web/kingpinflag"

	"github.com/kube-headroom/kube-headroom/internal/hpa"
	"github.com/kube-headroom/kube-headroom/internal/report"
)

const programName = "kube-headroom"

type flags struct {
	kubeconfig, context string
	files               []string
	demo                bool
	options             report.Options
	log                 promslog.Config

	listen     *web.FlagConfig
	pprof      bool
	staleAfter time.Duration
	collect    struct{ nodes, containers, rollouts, hpas bool }

	output        string
	apply         []string
	failOn        report.FailOn
	allNamespaces bool
	object, name  string
	shell         string
}

var completionScripts = map[string]string{"bash": kingpin.BashCompletionTemplate, "zsh": kingpin.ZshCompletionTemplate}

// parse returns the command to run, or "" when it has answered by itself, as for --help.
func (f *flags) parse(args []string, stdout io.Writer) (string, error) {
	answered := false
	app := kingpin.New(programName, "Tells, before it happens, that a rollout will hang or an autoscaler cannot do its job. It only reads the cluster.").
		Version(version.Print(programName)).UsageWriter(stdout).Terminate(func(int) { answered = true })
	app.HelpFlag.Short('h')
	f.declareShared(app)
	serve := app.Command("serve", "Serve metrics and the findings page. This is the default.")
	if !slices.Contains(args, "--completion-bash") { // a default command would swallow the half-typed name of another
		serve.Default()
	}
	f.declareServe(serve)
	f.declareCheck(app.Command("check", "List findings, worst first. Exits 0 if clean, 1 on failing findings, 2 if it could not tell."))
	f.declareExplain(app.Command("explain", "Show the arithmetic behind one workload, HPA or node, and the fixes."))
	app.Command("completion", "Print a shell completion script.").Arg("shell", "bash or zsh.").Required().EnumVar(&f.shell, "bash", "zsh")
	if !slices.ContainsFunc(args, func(arg string) bool { return app.GetCommand(arg) != nil }) {
		app.UsageTemplate(kingpin.LongHelpTemplate) // the default command's flags belong on the first help screen
	}

	command, err := app.Parse(asKubectl(args))
	switch {
	case answered:
		return "", nil
	case err != nil:
		return "", err
	case command == "completion":
		context, err := app.ParseContext(nil)
		if err != nil {
			return "", err
		}
		return "", app.UsageForContextWithTemplate(context, 2, completionScripts[f.shell])
	}
	return command, f.validate()
}

// asKubectl rewrites two spellings that kingpin reads otherwise: "-f -", and "-n=shop".
func asKubectl(args []string) []string {
	var rewritten []string
	for i, arg := range args {
		switch {
		case arg == "-" && i > 0 && strings.HasPrefix(args[i-1], "--"):
			rewritten[len(rewritten)-1] += "=-"
		case arg == "-" && i > 0 && args[i-1] == "-f":
			rewritten[len(rewritten)-1] += "-"
		case len(arg) > 3 && arg[0] == '-' && arg[2] == '=':
			rewritten = append(rewritten, arg[:2]+arg[3:])
		default:
			rewritten = append(rewritten, arg)
		}
	}
	return rewritten
}

func (f *flags) declareShared(app *kingpin.Application) {
	app.Flag("kubeconfig", "Kubeconfig file. Without it: KUBECONFIG, ~/.kube/config, then the pod's service account.").PlaceHolder("PATH").StringVar(&f.kubeconfig)
	app.Flag("context", "Kubeconfig context.").PlaceHolder("NAME").StringVar(&f.context)
	app.Flag("filename", "Read saved objects, not a live cluster: a file, a folder, or - for standard input. Repeatable.").Short('f').PlaceHolder("PATH").StringsVar(&f.files)
	app.Flag("demo", "Read a small built-in cluster.").BoolVar(&f.demo)
	app.Flag("namespace", "Report only this namespace. With explain and --apply: the objects' namespace.").Short('n').PlaceHolder("NAME").StringVar(&f.options.Namespace)
	app.Flag("ignore-namespace", "Do not report this namespace. Its pods still count on nodes. Repeatable.").PlaceHolder("NAME").StringsVar(&f.options.IgnoreNamespaces)
	app.Flag("pool.label", "Node label that names a node's pool, tried before the well-known ones.").PlaceHolder("KEY").StringVar(&f.options.Pools.Label)
	app.Flag("pool.elastic", "Take this pool to grow on demand. Repeatable.").PlaceHolder("POOL").StringsVar(&f.options.Pools.Elastic)
	app.Flag("pool.fixed", "Take this pool never to grow. Repeatable.").PlaceHolder("POOL").StringsVar(&f.options.Pools.Fixed)
	app.Flag("hpa.tolerance", "The HPA controller's tolerance, which cannot be read from the cluster.").
		Default(strconv.FormatFloat(hpa.DefaultTolerance, 'g', -1, 64)).Float64Var(&f.options.Tolerance)
	promslogflag.AddFlags(app, &f.log)
}

func (f *flags) declareServe(command *kingpin.CmdClause) {
	f.listen = kingpinflag.AddFlags(command, ":10089")
	command.Flag("web.enable-pprof", "Serve Go profiles under /debug/pprof/.").BoolVar(&f.pprof)
	command.Flag("stale-after", "How long the last answers outlive their source.").Default("2m").DurationVar(&f.staleAfter)
	command.Flag("collector.nodes", "Report nodes and pools.").Default("true").BoolVar(&f.collect.nodes)
	command.Flag("collector.containers", "Report missing requests and limits.").Default("true").BoolVar(&f.collect.containers)
	command.Flag("collector.rollouts", "Report rollouts.").Default("true").BoolVar(&f.collect.rollouts)
	command.Flag("collector.hpas", "Report HPAs.").Default("true").BoolVar(&f.collect.hpas)
}

func (f *flags) declareCheck(command *kingpin.CmdClause) {
	f.declareOutput(command, "table")
	command.Flag("all-namespaces", "Report every namespace, as without -n.").Short('A').BoolVar(&f.allNamespaces)
	command.Flag("fail-on", "Also exit 1 on findings of these states, such as missing_requests, or of this severity and worse. Repeatable, or with commas.").
		PlaceHolder("STATE").HintAction(report.FailOnChoices).SetValue(repeatable{&f.failOn})
	f.declareApply(command)
}

// repeatable lets a flag with a type of its own be given more than once.
type repeatable struct{ kingpin.Value }

func (repeatable) IsCumulative() bool { return true }

func (f *flags) declareExplain(command *kingpin.CmdClause) {
	command.Arg("KIND/NAME", "The object, as kubectl spells it: deploy/web, sts/db, ds/agent, hpa/web, node/a.").Required().StringVar(&f.object)
	command.Arg("NAME", "The name, when it follows the kind after a space.").StringVar(&f.name)
	f.declareOutput(command, "text")
	f.declareApply(command)
}

// declareOutput checks the value itself, as the error of kingpin's enums does not name the flag.
func (f *flags) declareOutput(command *kingpin.CmdClause, usual string) {
	command.Flag("output", usual+" or json.").Short('o').Default(usual).HintOptions(usual, "json").Action(func(*kingpin.ParseContext) error {
		if f.output != usual && f.output != "json" {
			return fmt.Errorf("-o (--output) takes %s or json, not %q", usual, f.output)
		}
		return nil
	}).StringVar(&f.output)
}

func (f *flags) declareApply(command *kingpin.CmdClause) {
	command.Flag("apply", "Judge these manifests as if they were applied: a file, a folder, or - for standard input. Repeatable.").PlaceHolder("PATH").StringsVar(&f.apply)
}

func (f *flags) validate() error {
	live, saved, paths := f.kubeconfig != "" || f.context != "", len(f.files) > 0, slices.Concat(f.files, f.apply)
	switch {
	case f.demo && (live || saved), live && saved:
		return errors.New("name one source: a live cluster (--kubeconfig, --context), -f or --demo")
	case slices.Contains(paths, ""):
		return errors.New("-f and --apply need a path, and one is empty")
	case slices.Contains(f.files, "-") && slices.Contains(f.apply, "-"):
		return errors.New("-f and --apply cannot both read standard input")
	case f.allNamespaces && f.options.Namespace != "":
		return errors.New("-n and -A contradict each other")
	case !(f.options.Tolerance >= 0 && f.options.Tolerance <= 1):
		return fmt.Errorf("--hpa.tolerance is a fraction from 0 to 1, not %v", f.options.Tolerance)
	case f.staleAfter < 0:
		return errors.New("--stale-after cannot be negative")
	}
	for _, pool := range f.options.Pools.Elastic {
		if slices.Contains(f.options.Pools.Fixed, pool) {
			return fmt.Errorf("--pool.elastic and --pool.fixed both name %q", pool)
		}
	}
	return nil
}
