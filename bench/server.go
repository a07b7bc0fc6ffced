package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const environment = "/agents/notes/environments/main"

type api struct {
	url, key string
	client   *http.Client
}

// throughServer times production sessions on a server, from the first request to the last outcome.
// The server's start and the agent's publishing come before that.
func throughServer(program string, j job, at place) (cost, error) {
	return withServer(program, at, nil, func(a api) (cost, error) {
		return at.database.during(func() error {
			var sessions errgroup.Group
			for range j.sessions {
				sessions.Go(func() error {
					return a.call("POST", environment+"/sessions?wait=true", `{"workflow": "notes", "mode": "production", "message": "Go"}`, `"reply":"done"`)
				})
			}
			return sessions.Wait()
		})
	})
}

// withServer starts a server for some work, and publishes the workspace's workflow and any more that are given by slug.
func withServer(program string, at place, more map[string]string, work func(api) (cost, error)) (c cost, err error) {
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = at.dir, []string{"PATH=" + os.Getenv("PATH"), "ARCHMAX_LOG_LEVEL=warn"}
		if at.database != nil {
			cmd.Env = append(cmd.Env, "ARCHMAX_DATABASE="+at.database.url())
		}
		return cmd
	}
	key, err := command("admin", "init", "--org", "Bench", "--email", "owner@example.com").Output()
	if err != nil {
		return c, err
	}
	server := command("serve", "--addr", "127.0.0.1:0")
	server.Stderr = os.Stderr
	said, _ := server.StdoutPipe() // it fails only on a second call
	if err := server.Start(); err != nil {
		return c, err
	}
	defer func() {
		_ = server.Process.Signal(os.Interrupt)
		if server.Wait() == nil {
			c.peak = peakOf(server.ProcessState)
		}
	}()
	line, _ := bufio.NewReader(said).ReadString('\n') // without it, the first call fails
	a := api{strings.TrimSpace(line[strings.LastIndex(line, " ")+1:]) + "/api/v1", strings.TrimSpace(string(key)), &http.Client{Transport: &http.Transport{ResponseHeaderTimeout: 5 * time.Minute}}}
	if err := a.publish(at.modelURL, more); err != nil {
		return c, err
	}
	return work(a)
}

// publish gives the model a rate, so that every call goes through the spend ledger.
func (a api) publish(modelURL string, more map[string]string) error {
	workflow, _ := workspace.ReadFile("workspace/workflows/notes/workflow.yaml") // embedded files cannot fail
	connection, _ := json.Marshal(map[string]any{"kind": "llm", "baseUrl": modelURL, "rates": map[string]any{"scripted": map[string]int{"input": 1, "output": 4}}})
	steps := [][3]string{
		{"POST", "/agents", `{"name": "Notes", "template": "blank"}`},
		{"PUT", environment + "/files/workflows/notes/workflow.yaml", string(workflow)},
		{"PUT", environment + "/connections/model", string(connection)},
		{"PATCH", environment + "/profile", `{"model": {"connection": "model", "model": "scripted"}}`},
	}
	for slug, text := range more {
		steps = append(steps, [3]string{"PUT", environment + "/files/workflows/" + slug + "/workflow.yaml", text})
	}
	for _, step := range append(steps, [3]string{"POST", environment + "/publish", ""}) {
		if err := a.call(step[0], step[1], step[2], ""); err != nil {
			return err
		}
	}
	return nil
}

// call fails unless the answer holds a text.
func (a api) call(method, path, body, want string) error {
	stream, err := a.open(method, path, body)
	if err != nil {
		return err
	}
	defer stream.Close()
	answer, err := io.ReadAll(stream)
	if err == nil && !bytes.Contains(answer, []byte(want)) {
		err = fmt.Errorf("%s %s: %.500s", method, path, answer)
	}
	return err
}

// fetch decodes the answer.
func (a api) fetch(method, path, body string, into any) error {
	stream, err := a.open(method, path, body)
	if err != nil {
		return err
	}
	defer stream.Close()
	return json.NewDecoder(stream).Decode(into)
}

// open gives the body of a successful answer, which must be closed.
func (a api) open(method, path, body string) (io.ReadCloser, error) {
	request, err := http.NewRequest(method, a.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if a.key != "" {
		request.Header.Set("Authorization", "Bearer "+a.key)
	}
	response, err := a.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body) // the status tells enough without it
		return nil, fmt.Errorf("%s %s: %s: %.500s", method, path, response.Status, answer)
	}
	return response.Body, nil
}
