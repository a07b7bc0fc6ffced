package remote

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/service/content/authored"
)

func fileCommand(env *command.Env) *cobra.Command {
	return command.Parent("file", "Read and write single files of a draft", command.GroupContent, buildVerbs(env,
		verb{use: "list [agent/env]", about: "List the files", route: "GET E/files", columns: "path hash",
			options: []option{commitOption, {"folder", "folder", textOption, "Only those below this `path`"}}},
		verb{use: "get <agent/env> <path>", about: "Print a file", route: "GET E/files/{path}", options: []option{commitOption, outputOption}, run: download},
		verb{use: "put <agent/env> <path> <file>", about: "Save a local file, or with - standard input, in the draft", route: "PUT E/files/{path}", success: "Saved {path}.", run: upload},
		verb{use: "delete <agent/env> <path>", about: "Delete a file of the draft", route: "DELETE E/files/{path}", success: "Deleted {path}."},
	)...)
}

func profileCommand(env *command.Env) *cobra.Command {
	return command.Parent("profile", "Set an agent's prompt, description, icon and model", command.GroupContent, buildVerbs(env,
		verb{use: "show [agent/env]", about: "Show the draft's profile", route: "GET E/profile"},
		verb{use: "set [agent/env]", about: "Save any part of it", route: "PATCH E/profile", success: "Saved the profile of {agent/env}.", options: []option{
			{"prompt", "prompt", textOption, "The system prompt's `text`"}, {"prompt-file", "", textOption, "A `file` with it below any frontmatter, or - for standard input"},
			{"description", "description", textOption, "A `text` of at most 500 characters"},
			{"icon", "", textOption, "A PNG, JPEG, WebP or GIF `file`"}, {"no-icon", "icon", clearOption, "Remove the icon"},
			{"model", "", textOption, "An llm connection and a model's id, as `<connection>/<id>`"}, {"no-model", "model", clearOption, "Leave it without a model"},
			{"fallback", "", listOption, "A model that answers while another is down, as `<connection>/<id>`; repeatable, in order. It replaces the list, and '' empties it"},
			{"recursion-limit", "recursionLimit", numberOption, "The most steps in a turn, a `number` from 1 to 1000"},
		}, example: "archmax profile set billing/staging --model router/openai/gpt-5-mini --icon logo.png", run: setProfile},
		verb{use: "icon [agent/env]", about: "Print the icon, a PNG", route: "GET E/icon", options: []option{commitOption, outputOption}, run: download},
	)...)
}

func setProfile(r *runner) (err error) {
	if choice := r.flagText("model"); choice != "" {
		if r.body["model"], err = modelOption("model", choice); err != nil {
			return err
		}
	}
	if r.cmd.Flags().Changed("fallback") {
		choices, _ := r.cmd.Flags().GetStringSlice("fallback")
		fallbacks := make([]authored.Model, len(choices))
		for i, choice := range choices {
			if fallbacks[i], err = modelOption("fallback", choice); err != nil {
				return err
			}
		}
		r.body["fallbackModels"] = fallbacks
	}
	if file := r.flagText("prompt-file"); file != "" {
		content, err := readLocal(file)
		if r.body["prompt"] = authored.ParsePrompt(content).Document(); err != nil {
			return err
		}
	}
	if file := r.flagText("icon"); file != "" {
		if r.body["icon"], err = readLocal(file); err != nil {
			return err
		}
	}
	return r.call()
}

func modelOption(flag, choice string) (authored.Model, error) {
	connection, id, found := strings.Cut(strings.TrimSpace(choice), "/")
	if !found {
		return authored.Model{}, command.Usagef("give --%s as <connection>/<id>, such as openai/gpt-5-mini", flag)
	}
	return authored.Model{Connection: connection, Model: id}, nil
}

func storageCommand(env *command.Env) *cobra.Command {
	return command.Parent("storage", "Keep unversioned files in an environment's folders", command.GroupContent, buildVerbs(env,
		verb{use: "folders [agent/env]", about: "List the folders", route: "GET E/storage", columns: "name"},
		verb{use: "mkdir <agent/env> <folder>", about: "Create an empty folder", route: "PUT E/storage/{folder}", success: "{agent/env} has the folder {name}."},
		verb{use: "rmdir <agent/env> <folder>", about: "Delete a folder with its files", route: "DELETE E/storage/{folder}",
			confirm: "Delete the folder {folder} of {agent/env}, with its files, for good?", success: "Deleted the folder {folder}."},
		verb{use: "list <agent/env> <folder>", about: "List a folder's files", route: "GET E/storage/{folder}", columns: "path size updatedAt"},
		verb{use: "get <agent/env> <folder> <path>", about: "Print a file", route: "GET E/storage/{folder}/{path}", options: []option{outputOption}, run: download},
		verb{use: "put <agent/env> <folder> <path> <file>", about: "Store a local file, or with - standard input", route: "PUT E/storage/{folder}/{path}",
			example: "archmax storage put billing/main ledger 2026/orders.csv ./orders.csv", success: "Stored {folder}/{path}, {size} bytes.", run: upload},
		verb{use: "delete <agent/env> <folder> <path>", about: "Delete a file", route: "DELETE E/storage/{folder}/{path}", success: "Deleted {folder}/{path}."},
	)...)
}

func mountCommand(env *command.Env) *cobra.Command {
	return command.Parent("mount", "Mount a part of an S3 bucket", command.GroupContent, buildVerbs(env,
		verb{use: "list [agent/env]", about: "List the draft's remote mounts", route: "GET E/mounts", columns: "slug connection prefix readOnly"},
		verb{use: "set <agent/env> <mount> <connection>", about: "Save a mount of an s3 connection in the draft", route: "PUT E/mounts/{mount}", success: "Saved the mount {slug}.",
			options: []option{{"prefix", "prefix", textOption, "The `folder` in the bucket"}, {"read-only", "readOnly", switchOption, "Let no workflow write to it"}}},
		verb{use: "delete <agent/env> <mount>", about: "Delete a mount, and nothing in its bucket", route: "DELETE E/mounts/{mount}", success: "Deleted the mount {mount}."},
		verb{use: "files <agent/env> <mount>", about: "List its files, live", route: "GET E/mounts/{mount}/files", columns: "path size updatedAt", limit: 1000},
		verb{use: "get <agent/env> <mount> <path>", about: "Print one of them", route: "GET E/mounts/{mount}/files/{path}", options: []option{outputOption}, run: download},
	)...)
}
