package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/remote/checkout"
	"github.com/archmax/archmax/internal/cli/remote/client"
)

// A verb is a command that calls a route of the API.
type verb struct {
	// use names the arguments. One that the route's path does not take goes in the body.
	use, about, example string
	// route is a method and a path. E stands for the environment that agent/env names.
	route string
	// routeOfEnvironment, if set, takes the place of route when the argument kit is an agent/env.
	routeOfEnvironment string
	options            []option
	// confirm is asked first, unless --yes is given.
	confirm string
	// columns makes it a list of those keys. Otherwise says tells what was done,
	// with {key} from the answer or the arguments; without says, the answer is shown.
	columns, says string
	// newest is how many items a long history shows by default.
	newest int
	// run takes the place of the plain call.
	run func(*remote) error
}

// An option sets a key of the body, or for a GET of the query. Without a key, it is for run to read.
type option struct {
	flag, key string
	kind      optionKind
	about     string
}

type optionKind int

const (
	aText optionKind = iota
	aNumber
	aSwitch
	aList
	// aRepeat is a list whose items may hold commas.
	aRepeat
	// aNull is a switch that clears its key.
	aNull
)

// family makes a command that only holds others.
func family(name, about, group string, members ...*cobra.Command) *cobra.Command {
	const heading = "Commands"
	cmd := &cobra.Command{Use: name + " <command>", Short: about, GroupID: group, Args: noCommand, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddGroup(&cobra.Group{ID: heading, Title: heading})
	for _, member := range members {
		member.GroupID = heading
		cmd.AddCommand(member)
	}
	return cmd
}

func argumentsOf(use string) []string { return strings.Fields(use)[1:] }

func (a *app) verbs(verbs ...verb) (commands []*cobra.Command) {
	for _, v := range verbs {
		cmd := &cobra.Command{
			Use: v.use + " [options]", Short: v.about, Example: v.example, Args: takes(argumentsOf(v.use)...),
			Annotations: map[string]string{"route": v.route, "routeOfEnvironment": v.routeOfEnvironment},
			RunE:        func(cmd *cobra.Command, args []string) error { return a.runVerb(v, cmd, args) },
		}
		flags := cmd.Flags()
		for _, o := range v.options {
			switch o.kind {
			case aText:
				flags.String(o.flag, "", o.about)
			case aNumber:
				flags.Float64(o.flag, 0, o.about)
			case aList:
				flags.StringSlice(o.flag, nil, o.about)
			case aRepeat:
				flags.StringArray(o.flag, nil, o.about)
			default:
				flags.Bool(o.flag, false, o.about)
			}
		}
		if v.newest > 0 {
			flags.Int("limit", v.newest, fmt.Sprintf("Show at most this `number`, or with 0 all (default: %d)", v.newest))
		}
		if v.confirm != "" {
			flags.Bool("yes", false, "Do not ask")
		}
		flags.Bool("json", false, "Print the server's answer as JSON")
		commands = append(commands, cmd)
	}
	return commands
}

// A remote is one run of a verb.
type remote struct {
	*app
	verb
	ctx    context.Context
	cmd    *cobra.Command
	client *client.Client
	// args are by their names in use, without the brackets.
	args         map[string]string
	target       checkout.Target
	method, path string
	body         map[string]any
}

const environmentArgument = "agent/env"

var placeholder = regexp.MustCompile(`\{([\w./:]+)\}`)

func (a *app) runVerb(v verb, cmd *cobra.Command, args []string) (err error) {
	r := &remote{app: a, verb: v, ctx: cmd.Context(), cmd: cmd, args: map[string]string{}, body: map[string]any{}}
	for i, name := range argumentsOf(v.use)[:len(args)] {
		if args[i] == "" {
			return usagef("%s is empty", name)
		}
		r.args[strings.Trim(name, "<>[]")] = args[i]
	}
	if strings.Contains(r.args["kit"], "/") && v.routeOfEnvironment != "" {
		r.route, r.args[environmentArgument] = v.routeOfEnvironment, r.args["kit"]
		delete(r.args, "kit")
	}
	if err = r.address(); err != nil {
		return err
	}
	r.readOptions()
	if r.client, err = connect(); err != nil {
		return err
	}
	if v.confirm != "" && !r.on("yes") {
		if err := a.confirm(r.ctx, r.fill(v.confirm, nil)); err != nil {
			return err
		}
	}
	if v.run == nil {
		v.run = (*remote).call
	}
	err = v.run(r)
	if gone, ok := errors.AsType[*problem.Problem](err); ok && r.target.ID != "" && (gone.Code == "agent.not_found" || gone.Code == "environment.not_found") {
		return fmt.Errorf("this folder was pulled from %s, which has been renamed or deleted; run archmax env pull <agent/env> with its present name", r.target)
	}
	return r.offerReview(r.offerForce(err))
}

func (r *remote) address() (err error) {
	r.method, r.path, _ = strings.Cut(r.route, " ")
	for name, given := range r.args {
		if !strings.Contains(r.path, "{"+name+"}") && name != environmentArgument {
			r.body[name] = given
		}
	}
	r.path = placeholder.ReplaceAllStringFunc(r.path, func(match string) string {
		if name := strings.Trim(match, "{}"); name != "path" {
			return url.PathEscape(r.args[name])
		}
		return client.Escape(r.args["path"])
	})
	rest, inEnvironment := strings.CutPrefix(r.path, "E")
	if !inEnvironment {
		return nil
	}
	r.root = cmp.Or(r.args["dir"], r.root)
	if agent, environment, _ := strings.Cut(r.args[environmentArgument], "/"); agent != "" {
		r.target = checkout.Target{Agent: agent, Environment: cmp.Or(environment, "main")}
	} else if r.target, err = checkout.TargetOf(r.dir()); err == nil && r.target.Agent == "" {
		err = usagef("give the environment as agent/env, or run this in a folder that archmax env pull filled")
	}
	r.path, r.args[environmentArgument] = r.target.Path()+rest, r.target.String()
	return err
}

func (r *remote) readOptions() {
	flags := r.cmd.Flags()
	for _, o := range r.options {
		if o.key == "" || !flags.Changed(o.flag) {
			continue
		}
		switch o.kind { // each flag was made with its kind, so no getter fails
		case aText:
			r.body[o.key] = r.text(o.flag)
		case aNumber:
			r.body[o.key], _ = flags.GetFloat64(o.flag)
		case aSwitch:
			r.body[o.key] = r.on(o.flag)
		case aList:
			r.body[o.key], _ = flags.GetStringSlice(o.flag)
		case aNull:
			r.body[o.key] = nil
		}
	}
}

func (r *remote) text(flag string) string { return r.cmd.Flags().Lookup(flag).Value.String() }
func (r *remote) on(flag string) bool     { return r.text(flag) == "true" }

func (r *remote) query() url.Values {
	query := url.Values{}
	for key, given := range r.body {
		text, _ := value.Text(given)
		query.Set(key, text)
	}
	return query
}

// call is the plain call: it sends the request, and shows the answer.
func (r *remote) call() error {
	if r.columns != "" {
		return r.list()
	}
	if r.method == http.MethodPatch && len(r.body) == 0 {
		return usagef("give an option that says what to change")
	}
	var answer map[string]any
	if err := r.send(&answer); err != nil {
		return err
	}
	r.show(answer)
	return nil
}

func (r *remote) send(answer any) error {
	switch {
	case len(r.body) == 0:
		return r.sendConfirming(nil, answer)
	case r.method == http.MethodGet:
		return r.client.Call(r.ctx, r.method, r.path+"?"+r.query().Encode(), nil, answer)
	}
	return r.sendConfirming(r.body, answer)
}

func (r *remote) list() error {
	most, _ := r.cmd.Flags().GetInt("limit") // without the flag, all
	items, err := client.List[map[string]any](r.ctx, r.client, r.path, r.query(), most)
	if err != nil {
		return err
	}
	if !r.asJSON(map[string]any{"items": items}) {
		r.table(items, strings.Fields(r.columns))
	}
	if most > 0 && len(items) == most {
		r.err.line(dim("There may be more: --limit 0 shows all."))
	}
	return nil
}
