package remote

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/knowledge"
)

func embeddingCommand(env *command.Env) *cobra.Command {
	const path = "/kits/{kit}/embedding"
	settings := []option{
		{"base-url", "baseUrl", textOption, "The `url` of an OpenAI-compatible API, before /embeddings"},
		{"model", "model", textOption, "The model's `name`"},
		{"rate", "rate", numberOption, "The `price` in USD of a million tokens"},
		{"key", "", switchOption, "Ask for the API key, or read it from standard input"},
		{"no-key", "", switchOption, "Send no key"},
	}
	return command.Parent("embedding", "Let search find passages by their meaning, with an embedding model", "", buildVerbs(env,
		verb{use: "show <kit>", about: "Show the model, how far it has got, and what it has cost", route: "GET " + path, run: showEmbedding},
		verb{use: "set <kit>", about: "Name the model, or change the settings that you give", route: "PUT " + path, options: settings, run: showEmbedding,
			example: "archmax kit embedding set tools --base-url https://api.openai.com/v1 --model text-embedding-3-small --rate 0.02 --key"},
		verb{use: "test <kit>", about: "Have the model embed one word; options are tried without saving them", route: "POST " + path + "/test", options: settings, run: testEmbedding},
		verb{use: "remove <kit>", about: "Search by words alone again", route: "DELETE " + path, success: "The kit {kit} has no embedding model now."},
	)...)
}

// readEmbeddingKey adds the key to the request, if an option asks for that.
func (r *runner) readEmbeddingKey() (err error) {
	switch {
	case r.flagIsOn("key") && r.flagIsOn("no-key"):
		return command.Usagef("give either --key or --no-key")
	case r.flagIsOn("no-key"):
		r.body["key"] = ""
	case r.flagIsOn("key"):
		var key string
		if key, err = r.readSecret("Key"); err == nil && strings.TrimSpace(key) == "" {
			return command.Usagef("the key is empty; give --no-key if the endpoint needs none")
		}
		r.body["key"] = key
	}
	return err
}

func showEmbedding(r *runner) error {
	if r.method != http.MethodGet {
		if err := r.readEmbeddingKey(); err != nil {
			return err
		}
	}
	var answer kits.Embedding
	if err := r.send(&answer); err != nil || r.asJSON(answer) {
		return err
	}
	r.Out.Line(term.Bold(answer.Model), term.Note("at "+answer.BaseURL))
	r.fact("embedded", fmt.Sprintf("%d of %d passages", answer.Embedded, answer.Passages))
	spent := fmt.Sprintf("%d tokens in %d call(s), $%.4f", answer.Spend.InputTokens, answer.Spend.Calls, answer.Spend.Cost.Dollars())
	if answer.Rate == nil {
		spent += "; the model has no --rate, so its calls are not priced"
	}
	r.fact("spent", spent)
	r.fact("failing", answer.Error)
	return nil
}

func testEmbedding(r *runner) error {
	if err := r.readEmbeddingKey(); err != nil {
		return err
	}
	var trial knowledge.Trial
	if err := r.send(&trial); err != nil {
		return err
	}
	if !r.asJSON(trial) && trial.Error == "" {
		r.Out.Line(term.Plain(fmt.Sprintf("The model works. Its vectors have %d numbers.", trial.Dimensions)))
	}
	if trial.Error != "" {
		return errors.New(trial.Error)
	}
	return nil
}
