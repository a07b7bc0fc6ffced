// Command eino does the job with Eino's ReAct agent, which stores no session and governs nothing.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"

	"github.com/cloudwego/eino-ext/components/model/openai"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"golang.org/x/sync/errgroup"
)

type folderKey struct{}

type file struct {
	Path    string `json:"file_path"`
	Content string `json:"content"`
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Println("done")
}

func run(ctx context.Context) error {
	count, badCount := strconv.Atoi(os.Args[1])
	model, badModel := openai.NewChatModel(ctx, &openai.ChatModelConfig{BaseURL: os.Getenv("ARCHMAX_API_BASE_URL"), APIKey: "none", Model: "scripted"})
	write, badTool := utils.InferTool("write_file", "Store a note.", func(ctx context.Context, f file) (string, error) {
		return "Written.", os.WriteFile(filepath.Join(ctx.Value(folderKey{}).(string), f.Path), []byte(f.Content), 0o600)
	})
	if err := errors.Join(badCount, badModel, badTool); err != nil {
		return err
	}
	config := &react.AgentConfig{ToolCallingModel: model, MaxStep: 1000}
	config.ToolsConfig.Tools = append(config.ToolsConfig.Tools, write)
	agent, err := react.NewAgent(ctx, config)
	if err != nil {
		return err
	}
	var sessions errgroup.Group
	for id := range count {
		sessions.Go(func() error {
			dir := fmt.Sprint("session-", id)
			if err := os.MkdirAll(filepath.Join(dir, "scratchpad"), 0o700); err != nil {
				return err
			}
			_, err := agent.Generate(context.WithValue(ctx, folderKey{}, dir), []*schema.Message{schema.UserMessage("Go")})
			return err
		})
	}
	return sessions.Wait()
}
