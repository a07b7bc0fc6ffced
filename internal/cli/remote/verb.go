package remote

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
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/remote/checkout"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/cli/term"
)

// A verb is a command that calls a route of the API.
type verb struct {
	// use is the usage line. An argument that is not part of the route's path goes in the body.
	use, about, example string
	// route is a method and a path. E stands for the environment that agent/env names.
	route string
	// routeOfEnvironment, if set, takes the place of route when the argument kit is an agent/env.
	routeOfEnvironment string
	options            []option
	// confirm is asked first, unless --yes is given.
	confirm string
	// columns, if set, prints the answer as a table with those keys. Otherwise success is printed, with each {key} filled
	// from the answer or the arguments. With neither, the whole answer is printed.
	columns, success string
	// limit is how many items a long list shows by default.
	limit int
	// run replaces the default behaviour, which is runner.call.
	run func(*runner) error
}

// An option is a flag of a verb. It sets a key of the body, or of the query for a GET. An option without a key is read
// by the verb's run function.
type option struct {
	flag, key string
	kind      optionKind
	about     string
}

type optionKind int

const (
	textOption optionKind = iota
	numberOption
	switchOption
	listOption
	// repeatOption is a list whose items may hold commas.
	repeatOption
	// clearOption is a switch that clears its key.
	clearOption
)

func buildVerbs(env *command.Env, verbs ...verb) (commands []*cobra.Command) {
	for _, v := range verbs {
		cmd := &cobra.Command{
			Use: v.use + " [options]", Short: v.about, Example: v.example, Args: command.Args(command.ArgNames(v.use)...),
			Annotations: map[string]string{"route": v.route, "routeOfEnvironment": v.routeOfEnvironment, "query": strings.Join(v.queryKeys(), " ")},
			RunE:        func(cmd *cobra.Command, args []string) error { return runVerb(env, v, cmd, args) },
		}
		flags := cmd.Flags()
		for _, o := range v.options {
			switch o.kind {
			case textOption:
				flags.String(o.flag, "", o.about)
			case numberOption:
				flags.Float64(o.flag, 0, o.about)
			case listOption:
				flags.StringSlice(o.flag, nil, o.about)
			case repeatOption:
				flags.StringArray(o.flag, nil, o.about)
			default:
				flags.Bool(o.flag, false, o.about)
			}
		}
		if v.limit > 0 {
			flags.Int("limit", v.limit, fmt.Sprintf("Show at most this `number`, or with 0 all (default: %d)", v.limit))
		}
		if v.confirm != "" {
			flags.Bool("yes", false, "Do not ask")
		}
		flags.Bool("json", false, "Print the server's answer as JSON")
		commands = append(commands, cmd)
	}
	return commands
}

// queryKeys lists the query parameters that the verb can send, so that a test can hold them to the route's.
func (v verb) queryKeys() (keys []string) {
	if !strings.HasPrefix(v.route, http.MethodGet) {
		return nil
	}
	for _, name := range command.ArgNames(v.use) {
		if name = strings.Trim(name, "<>[]"); !strings.Contains(v.route, "{"+name+"}") && name != environmentArgument && name != "dir" {
			keys = append(keys, name)
		}
	}
	for _, o := range v.options {
		keys = append(keys, o.key)
	}
	if v.limit > 0 {
		keys = append(keys, "limit")
	}
	return keys
}

// A runner carries out one verb.
type runner struct {
	*command.Env
	verb
	ctx    context.Context
	cmd    *cobra.Command
	client *client.Client
	// args holds the arguments by their names in use, without the brackets.
	args         map[string]string
	target       checkout.Target
	method, path string
	body         map[string]any
}

const environmentArgument = "agent/env"

var placeholder = regexp.MustCompile(`\{([\w./:]+)\}`)

func runVerb(env *command.Env, v verb, cmd *cobra.Command, args []string) (err error) {
	r := &runner{Env: env, verb: v, ctx: cmd.Context(), cmd: cmd, args: map[string]string{}, body: map[string]any{}}
	for i, name := range command.ArgNames(v.use)[:len(args)] {
		if args[i] == "" {
			return command.Usagef("%s is empty", name)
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
	if v.confirm != "" && !r.flagIsOn("yes") {
		if err := env.Confirm(r.ctx, r.fill(v.confirm, nil)); err != nil {
			return err
		}
	}
	if v.run == nil {
		v.run = (*runner).call
	}
	err = v.run(r)
	if gone, ok := errors.AsType[*problem.Problem](err); ok && r.target.ID != "" && (gone.Code == "agent.not_found" || gone.Code == "environment.not_found") {
		return fmt.Errorf("this folder was pulled from %s, which has been renamed or deleted; run archmax env pull <agent/env> with its present name", r.target)
	}
	return r.suggestReview(r.suggestForce(err))
}

func (r *runner) address() (err error) {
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
	r.Root = cmp.Or(r.args["dir"], r.Root)
	if agent, environment, _ := strings.Cut(r.args[environmentArgument], "/"); agent != "" {
		r.target = checkout.Target{Agent: agent, Environment: cmp.Or(environment, "main")}
	} else if r.target, err = checkout.TargetOf(r.Dir()); err == nil && r.target.Agent == "" {
		err = command.Usagef("give the environment as agent/env, or run this in a folder that archmax env pull filled")
	}
	r.path, r.args[environmentArgument] = r.target.Path()+rest, r.target.String()
	return err
}

func (r *runner) readOptions() {
	flags := r.cmd.Flags()
	for _, o := range r.options {
		if o.key == "" || !flags.Changed(o.flag) {
			continue
		}
		switch o.kind { // each flag was made with its kind, so no getter fails
		case textOption:
			r.body[o.key] = r.flagText(o.flag)
		case numberOption:
			r.body[o.key], _ = flags.GetFloat64(o.flag)
		case switchOption:
			r.body[o.key] = r.flagIsOn(o.flag)
		case listOption:
			r.body[o.key], _ = flags.GetStringSlice(o.flag)
		case clearOption:
			r.body[o.key] = nil
		}
	}
}

func (r *runner) flagText(flag string) string { return r.cmd.Flags().Lookup(flag).Value.String() }
func (r *runner) flagIsOn(flag string) bool   { return r.flagText(flag) == "true" }

func (r *runner) query() url.Values {
	query := url.Values{}
	for key, given := range r.body {
		text, _ := value.Text(given)
		query.Set(key, text)
	}
	return query
}

// call sends the request and prints the answer.
func (r *runner) call() error {
	if r.columns != "" {
		return r.list()
	}
	if r.method == http.MethodPatch && len(r.body) == 0 {
		return command.Usagef("give an option that says what to change")
	}
	var answer map[string]any
	if err := r.send(&answer); err != nil {
		return err
	}
	r.show(answer)
	return nil
}

func (r *runner) send(answer any) error {
	switch {
	case len(r.body) == 0:
		return r.sendConfirming(nil, answer)
	case r.method == http.MethodGet:
		return r.client.Call(r.ctx, r.method, r.path+"?"+r.query().Encode(), nil, answer)
	}
	return r.sendConfirming(r.body, answer)
}

func (r *runner) list() error {
	most, _ := r.cmd.Flags().GetInt("limit") // without the flag, all
	items, err := client.List[map[string]any](r.ctx, r.client, r.path, r.query(), most)
	if err != nil {
		return err
	}
	if !r.asJSON(map[string]any{"items": items}) {
		r.table(items, strings.Fields(r.columns))
	}
	if most > 0 && len(items) == most {
		r.Err.Line(term.Dim("There may be more: --limit 0 shows all."))
	}
	return nil
}
