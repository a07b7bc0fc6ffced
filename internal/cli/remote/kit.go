package remote

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/knowledge"
)

func kitCommand(env *command.Env) *cobra.Command {
	const one = "/kits/{kit}"
	parts := slices.Concat([]option{
		{"project", "project", textOption, "The project's `slug`"}, setVariable,
		{"tools", "", textOption, "A YAML or JSON `file` with servers and groups, which replace the kit's"},
		{"share-var", "", listOption, "Give machines the variable with this `name`, although an MCP header uses it; repeatable"},
		{"withhold-var", "", listOption, "Keep the variable with this `name` from machines; repeatable"},
	}, sandboxOptions("sandbox-var"))
	return command.Parent("kit", "Package tools, knowledge, variables and a sandbox for many agents", command.GroupContent, append(buildVerbs(env,
		verb{use: "list", about: "List the kits", route: "GET /kits", columns: "slug name project updatedAt", options: []option{{"project", "project", textOption, "Only this project's `slug`"}}},
		verb{use: "create <name>", about: "Create a kit", route: "POST /kits", options: parts, run: saveKit,
			example: "archmax kit create Tools --var CRM_TOKEN --runtime python3.13 --cli jq --init-script init.sh"},
		verb{use: "show <kit>", about: "Show a kit, and who is linked to it", route: "GET " + one, run: saveKit},
		verb{use: "set <kit>", about: "Change any part of it, for every linked environment", route: "PATCH " + one, run: saveKit,
			options: append(parts, option{"name", "name", textOption, "A new `name`"}, unsetVariable, yesOption, option{"no-sandbox", "sandbox", clearOption, "Remove the sandbox, with its snapshots"},
				option{"unset-sandbox-var", "", listOption, "Remove the sandbox's variable with this `name`; repeatable"})},
		verb{use: "delete <kit>", about: "Delete a kit that has no links", route: "DELETE " + one,
			confirm: "Delete the kit {kit}, with its documents and snapshots, for good?", success: "Deleted the kit {kit}."},
		verb{use: "tools <kit>", about: "Ask its MCP servers for their tools", route: "GET " + one + "/tools", columns: "server tools error"},
		verb{use: "login <kit> <server>", about: "Sign one of its MCP servers in with its OAuth provider", route: "POST " + one + "/servers/{server}/sign-in",
			options: []option{yesOption}, run: signInWith(kitServerSignIn)},
		verb{use: "logout <kit> <server>", about: "Delete the OAuth tokens of one of its MCP servers", route: "DELETE " + one + "/servers/{server}/sign-in",
			options: []option{yesOption}, success: "The server {server} is signed out."},

		verb{use: "link <kit> <agent/env>", about: "Link an environment, or change the link's variables", route: "PUT E/kit", options: []option{setVariable, unsetVariable, overrideOption, yesOption},
			success: "{agent/env} is linked to the kit {kit}.", run: func(r *runner) error {
				if err := r.readVariables(r.body, setVariable.flag); err != nil {
					return err
				}
				return r.call()
			}},
		verb{use: "unlink <agent/env>", about: "Unlink an environment", route: "DELETE E/kit", options: []option{yesOption}, success: "{agent/env} is linked to no kit."},
		verb{use: "of [agent/env]", about: "Tell which kit an environment is linked to", route: "GET E/kit"},

		verb{use: "documents <kit>", about: "List its knowledge", route: "GET " + one + "/knowledge", columns: "path size updatedAt note"},
		verb{use: "add <kit> <file>", about: "Add a document, or a folder of them, to its knowledge", route: "PUT " + one + "/knowledge/{path}", run: addKnowledge,
			options: []option{{"as", "", textOption, "The `path` to give it (default: a file's name; for a folder's contents, the top)"}}},
		verb{use: "get <kit> <path>", about: "Print a document", route: "GET " + one + "/knowledge/{path}", options: []option{outputOption}, run: download},
		verb{use: "remove <kit> <path>", about: "Remove a document", route: "DELETE " + one + "/knowledge/{path}", success: "Removed {path}."},
		verb{use: "search <kit> <query>", about: "Search its knowledge, as an agent would", route: "GET " + one + "/search", run: searchKnowledge},
	), embeddingCommand(env))...)
}

func saveKit(r *runner) error {
	if r.method != http.MethodGet {
		if err := r.readKit(); err != nil {
			return err
		}
	}
	var kit kits.Kit
	if err := r.send(&kit); err != nil || r.asJSON(kit) {
		return err
	}
	r.Out.Line(term.Bold(kit.Name), term.Note(kit.Slug+", in the project "+kit.Project))
	r.fact("servers", strings.Join(slices.Sorted(maps.Keys(kit.Tools.Servers)), ", "))
	r.fact("groups", strings.Join(slices.Sorted(maps.Keys(kit.Tools.Groups)), ", "))
	r.fact("variables", strings.Join(slices.Sorted(maps.Keys(kit.Variables)), ", "))
	withheld := slices.DeleteFunc(slices.Sorted(maps.Keys(kit.InMachines)), func(name string) bool { return kit.InMachines[name] })
	if len(withheld) > 0 {
		r.fact("withheld", strings.Join(withheld, ", ")+" (not in machines)")
	}
	if kit.HasEmbedding {
		r.fact("search", "by words and meaning; see archmax kit embedding show")
	}
	r.fact("linked to", kits.Describe(kit.Links))
	if kit.Sandbox != nil {
		r.showSandbox(*kit.Sandbox, kit.Slug)
	}
	return nil
}

func (r *runner) fact(label, text string) {
	if text != "" {
		r.Out.Paragraph(term.Row{term.Dim(fmt.Sprintf("  %-10s ", label))}, term.Plain(text))
	}
}

func (r *runner) readKit() (err error) {
	settings, err := r.readSandbox("sandbox-var")
	if len(settings) > 0 {
		r.body["sandbox"] = settings
	}
	if file := r.flagText("tools"); file != "" && err == nil {
		r.body["tools"], err = readDocument(file)
	}
	if err == nil {
		err = r.readVariables(r.body, setVariable.flag)
	}
	inMachines := map[string]bool{}
	for _, flag := range []string{"share-var", "withhold-var"} { // a name in both is withheld
		names, _ := r.cmd.Flags().GetStringSlice(flag)
		for _, name := range names {
			inMachines[name] = flag == "share-var"
		}
	}
	if len(inMachines) > 0 {
		r.body["inMachines"] = inMachines
	}
	if err == nil && len(r.body) == 0 {
		err = command.Usagef("give an option that says what to change")
	}
	return err
}

func addKnowledge(r *runner) error {
	source, name, folder := r.args["file"], r.flagText("as"), r.path
	if info, err := os.Stat(source); source == "-" || err == nil && !info.IsDir() {
		if name == "" && source == "-" {
			return command.Usagef("give --as a path for what comes on standard input")
		}
		return r.addDocument(folder, source, cmp.Or(name, filepath.Base(source)))
	} else if err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(source), ".", func(inside string, entry fs.DirEntry, err error) error {
		switch hidden := inside != "." && strings.HasPrefix(path.Base(inside), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || !entry.Type().IsRegular():
			return nil
		}
		return r.addDocument(folder, filepath.Join(source, inside), path.Join(name, inside))
	})
}

func (r *runner) addDocument(folder, source, name string) error {
	file, size, err := openLocal(source)
	if err != nil {
		return err
	}
	defer file.Close()
	var added kits.KnowledgeFile
	if err := r.client.Send(r.ctx, client.Request{Method: r.method, Path: folder + client.Escape(name), Body: file, Size: size}, &added); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	if !r.asJSON(added) {
		r.Out.Line(term.Plain("Added "+added.Path+"."), term.Note(added.Note))
	}
	return nil
}

func searchKnowledge(r *runner) error {
	var found kits.PageHit
	if err := r.send(&found); err != nil || r.asJSON(found) {
		return err
	}
	if found.Note != "" {
		r.Warn(found.Note)
	}
	hits := found.Items
	for _, hit := range hits[:min(len(hits), knowledge.DefaultHits)] {
		r.Out.Heading(hit.Place())
		r.Out.Paragraph(term.Indent, term.Plain(hit.Text))
	}
	if len(hits) == 0 {
		r.Err.Line(term.Dim("No document has any of those words."))
	}
	return nil
}
