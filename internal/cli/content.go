package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/service/content/authored"
)

func (a *app) fileCommand() *cobra.Command {
	return family("file", "Read and write single files of a draft", groupContent, a.verbs(
		verb{use: "list [agent/env]", about: "List the files", route: "GET E/files", columns: "path hash",
			options: []option{atVersion, {"folder", "folder", aText, "Only those below this `path`"}}},
		verb{use: "get <agent/env> <path>", about: "Print a file", route: "GET E/files/{path}", options: []option{atVersion, toFile}, run: download},
		verb{use: "put <agent/env> <path> <file>", about: "Save a local file, or with - standard input, in the draft", route: "PUT E/files/{path}", says: "Saved {path}.", run: upload},
		verb{use: "delete <agent/env> <path>", about: "Delete a file of the draft", route: "DELETE E/files/{path}", says: "Deleted {path}."},
	)...)
}

func (a *app) profileCommand() *cobra.Command {
	return family("profile", "Set an agent's prompt, description, icon and model", groupContent, a.verbs(
		verb{use: "show [agent/env]", about: "Show the draft's profile", route: "GET E/profile"},
		verb{use: "set [agent/env]", about: "Save any part of it", route: "PATCH E/profile", says: "Saved the profile of {agent/env}.", options: []option{
			{"prompt", "prompt", aText, "The system prompt's `text`"}, {"prompt-file", "", aText, "A `file` with it below any frontmatter, or - for standard input"},
			{"description", "description", aText, "A `text` of at most 500 characters"},
			{"icon", "", aText, "A PNG, JPEG, WebP or GIF `file`"}, {"no-icon", "icon", aNull, "Remove the icon"},
			{"model", "", aText, "An llm connection and a model's id, as `<connection>/<id>`"}, {"no-model", "model", aNull, "Leave it without a model"},
			{"recursion-limit", "recursionLimit", aNumber, "The most steps in a turn, a `number` from 1 to 1000"},
		}, example: "archmax profile set billing/staging --model router/openai/gpt-5-mini --icon logo.png", run: setProfile},
		verb{use: "icon [agent/env]", about: "Print the icon, a PNG", route: "GET E/icon", options: []option{atVersion, toFile}, run: download},
	)...)
}

func setProfile(r *remote) (err error) {
	if choice := r.text("model"); choice != "" {
		connection, model, found := strings.Cut(choice, "/")
		if !found {
			return usagef("give --model as <connection>/<id>, such as openai/gpt-5-mini")
		}
		r.body["model"] = map[string]string{"connection": connection, "model": model}
	}
	if file := r.text("prompt-file"); file != "" {
		content, err := readLocal(file)
		if r.body["prompt"] = authored.ParsePrompt(content).Document(); err != nil {
			return err
		}
	}
	if file := r.text("icon"); file != "" {
		if r.body["icon"], err = readLocal(file); err != nil {
			return err
		}
	}
	return r.call()
}

func (a *app) storageCommand() *cobra.Command {
	return family("storage", "Keep unversioned files in an environment's folders", groupContent, a.verbs(
		verb{use: "folders [agent/env]", about: "List the folders", route: "GET E/storage", columns: "name"},
		verb{use: "mkdir <agent/env> <folder>", about: "Create an empty folder", route: "PUT E/storage/{folder}", says: "{agent/env} has the folder {name}."},
		verb{use: "rmdir <agent/env> <folder>", about: "Delete a folder with its files", route: "DELETE E/storage/{folder}",
			confirm: "Delete the folder {folder} of {agent/env}, with its files, for good?", says: "Deleted the folder {folder}."},
		verb{use: "list <agent/env> <folder>", about: "List a folder's files", route: "GET E/storage/{folder}", columns: "path size updatedAt"},
		verb{use: "get <agent/env> <folder> <path>", about: "Print a file", route: "GET E/storage/{folder}/{path}", options: []option{toFile}, run: download},
		verb{use: "put <agent/env> <folder> <path> <file>", about: "Store a local file, or with - standard input", route: "PUT E/storage/{folder}/{path}",
			example: "archmax storage put billing/main ledger 2026/orders.csv ./orders.csv", says: "Stored {folder}/{path}, {size} bytes.", run: upload},
		verb{use: "delete <agent/env> <folder> <path>", about: "Delete a file", route: "DELETE E/storage/{folder}/{path}", says: "Deleted {folder}/{path}."},
	)...)
}

func (a *app) mountCommand() *cobra.Command {
	return family("mount", "Mount a part of an S3 bucket", groupContent, a.verbs(
		verb{use: "list [agent/env]", about: "List the draft's remote mounts", route: "GET E/mounts", columns: "slug connection prefix readOnly"},
		verb{use: "set <agent/env> <mount> <connection>", about: "Save a mount of an s3 connection in the draft", route: "PUT E/mounts/{mount}", says: "Saved the mount {slug}.",
			options: []option{{"prefix", "prefix", aText, "The `folder` in the bucket"}, {"read-only", "readOnly", aSwitch, "Let no workflow write to it"}}},
		verb{use: "delete <agent/env> <mount>", about: "Delete a mount, and nothing in its bucket", route: "DELETE E/mounts/{mount}", says: "Deleted the mount {mount}."},
		verb{use: "files <agent/env> <mount>", about: "List its files, live", route: "GET E/mounts/{mount}/files", columns: "path size updatedAt", newest: 1000},
		verb{use: "get <agent/env> <mount> <path>", about: "Print one of them", route: "GET E/mounts/{mount}/files/{path}", options: []option{toFile}, run: download},
	)...)
}
