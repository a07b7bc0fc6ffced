// Command dbos is an agent loop on DBOS Transact, where each model call and each written file is a
// checkpointed step. It governs nothing. It takes a database's URL and the number of sessions, says
// "ready" once it has started, runs the sessions when its input ends, and then says "done".
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite"
	"golang.org/x/sync/errgroup"
)

type message struct {
	Calls []struct {
		ID       string
		Function struct{ Arguments string }
	} `json:"tool_calls"`
}

func main() {
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
	fmt.Println("done")
}

func run(database, sessionCount string) error {
	count, err := strconv.Atoi(sessionCount)
	if err != nil {
		return err
	}
	http.DefaultTransport.(*http.Transport).MaxIdleConns = 0
	http.DefaultTransport.(*http.Transport).MaxIdleConnsPerHost = count
	engine, err := dbos.NewContext(context.Background(), dbos.Config{AppName: "notes", DatabaseURL: database, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	dbos.RegisterWorkflow(engine, converse)
	if err := dbos.Launch(engine); err != nil {
		return err
	}
	fmt.Println("ready")
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	var sessions errgroup.Group
	for id := range count {
		sessions.Go(func() error {
			handle, err := dbos.RunWorkflow(engine, converse, fmt.Sprint("session-", id))
			if err == nil {
				_, err = handle.GetResult()
			}
			return err
		})
	}
	return sessions.Wait()
}

// converse gives the model's last message.
func converse(ctx dbos.Context, dir string) (string, error) {
	if err := os.MkdirAll(filepath.Join(dir, "scratchpad"), 0o700); err != nil {
		return "", err
	}
	for conversation := []byte(`{"model":"scripted","messages":[{"role":"user","content":"Go"}`); ; {
		raw, err := dbos.RunAsStep(ctx, func(context.Context) (string, error) { return ask(append(conversation, "]}"...)) })
		if err != nil {
			return "", err
		}
		var answer message
		if err := json.Unmarshal([]byte(raw), &answer); err != nil || len(answer.Calls) == 0 {
			return raw, err
		}
		conversation = append(append(conversation, ','), raw...)
		for _, call := range answer.Calls {
			result, err := dbos.RunAsStep(ctx, func(context.Context) (string, error) { return "Written.", writeFile(dir, call.Function.Arguments) })
			if err != nil {
				return "", err
			}
			conversation = fmt.Appendf(conversation, `,{"role":"tool","tool_call_id":%q,"content":%q}`, call.ID, result)
		}
	}
}

func writeFile(dir, arguments string) error {
	var file map[string]string
	if err := json.Unmarshal([]byte(arguments), &file); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, file["file_path"]), []byte(file["content"]), 0o600)
}

func ask(request []byte) (string, error) {
	response, err := http.Post(os.Getenv("ARCHMAX_API_BASE_URL")+"/chat/completions", "application/json", bytes.NewReader(request))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var completion struct {
		Choices [1]struct{ Message json.RawMessage }
	}
	body, unread := io.ReadAll(response.Body)
	err = errors.Join(unread, json.Unmarshal(body, &completion))
	return string(completion.Choices[0].Message), err
}
