// Command floor is a durable agent loop with nothing else: for each step one request, one
// file, and one synced line of a log. It governs nothing, and cannot resume.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"
)

type message struct {
	Calls []struct {
		ID       string
		Function struct{ Arguments string }
	} `json:"tool_calls"`
}

func main() {
	count, err := strconv.Atoi(os.Args[1])
	http.DefaultTransport.(*http.Transport).MaxIdleConns = 0
	http.DefaultTransport.(*http.Transport).MaxIdleConnsPerHost = count
	var sessions errgroup.Group
	for id := range count {
		sessions.Go(func() error { return converse(fmt.Sprint("session-", id)) })
	}
	if err = errors.Join(err, sessions.Wait()); err != nil {
		log.Fatal(err)
	}
	fmt.Println("done")
}

func converse(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "scratchpad"), 0o700); err != nil {
		return err
	}
	history, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return err
	}
	defer history.Close()
	for conversation := []byte(`{"model":"scripted","messages":[{"role":"user","content":"Go"}`); ; {
		raw, answer, err := ask(append(conversation, "]}"...))
		logged := len(conversation)
		conversation = append(append(conversation, ','), raw...)
		for _, call := range answer.Calls {
			var file map[string]string
			err = errors.Join(err, json.Unmarshal([]byte(call.Function.Arguments), &file))
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, file["file_path"]), []byte(file["content"]), 0o600))
			conversation = fmt.Appendf(conversation, `,{"role":"tool","tool_call_id":%q,"content":"Written."}`, call.ID)
		}
		_, unlogged := history.Write(conversation[logged:])
		if err = errors.Join(err, unlogged, history.Sync()); err != nil || len(answer.Calls) == 0 {
			return err
		}
	}
}

func ask(request []byte) (raw []byte, answer message, err error) {
	response, err := http.Post(os.Getenv("ARCHMAX_API_BASE_URL")+"/chat/completions", "application/json", bytes.NewReader(request))
	if err != nil {
		return nil, answer, err
	}
	defer response.Body.Close()
	var completion struct {
		Choices [1]struct{ Message json.RawMessage }
	}
	err = json.NewDecoder(response.Body).Decode(&completion)
	raw = completion.Choices[0].Message
	return raw, answer, errors.Join(err, json.Unmarshal(raw, &answer))
}
