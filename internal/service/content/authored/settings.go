// Package authored reads and writes the files that the web app has forms for: the settings, the prompt, the icon and
// the remote mounts. Each has a file of its own here. The package does no I/O.
package authored

import (
	"bytes"

	"go.yaml.in/yaml/v4"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// SettingsFile is the path of an environment's settings, which the server writes.
const SettingsFile = ".archmax/settings.yml"

// Settings hold an environment's model, and a copy of its names from the database.
type Settings struct {
	Agent, Environment, Branch string
	Model                      Model
}

// A Model names the model that an environment's sessions call, and its connection. The zero Model means none.
type Model struct {
	Connection string `json:"connection" yaml:"connection" minLength:"1" maxLength:"64"`
	Model      string `json:"model" yaml:"model" minLength:"1" maxLength:"100"`
}

// ParseSettings reads the settings file. It returns what it could read even if there are findings.
func ParseSettings(text string) (s Settings, findings []diag.Diagnostic) {
	reader := yamldoc.Reader{File: SettingsFile}
	root := reader.Parse(text).Mapping("version", "agent", "environment", "workflowsDir", "model")
	readVersion(root)
	root.Get("workflowsDir").OneOf(workflow.Folder)
	environment := root.Get("environment").Mapping("name", "branch")
	s.Agent, s.Environment, s.Branch = root.Get("agent").Mapping("name").Get("name").Str(), environment.Get("name").Str(), environment.Get("branch").Str()
	model := root.Get("model").Mapping("agent").Get("agent").Mapping("connection", "model")
	s.Model = Model{model.Get("connection").Required().Text(), model.Get("model").Required().Text()}
	return s, reader.Diagnostics()
}

func readVersion(root *yamldoc.Field) {
	version := root.Get("version").Required()
	if number, _ := version.Int(1); number > 1 {
		version.Invalidf("is %d, and this release of archmax reads version 1", number)
	}
}

// Text returns the content of the settings file.
func (s Settings) Text() []byte {
	type named struct {
		Name   string `yaml:"name"`
		Branch string `yaml:"branch,omitempty"`
	}
	file := struct {
		Version      int              `yaml:"version"`
		Agent        named            `yaml:"agent"`
		Environment  named            `yaml:"environment"`
		WorkflowsDir string           `yaml:"workflowsDir"`
		Model        map[string]Model `yaml:"model,omitempty"`
	}{1, named{Name: s.Agent}, named{s.Environment, s.Branch}, workflow.Folder, nil}
	if s.Model != (Model{}) {
		file.Model = map[string]Model{"agent": s.Model}
	}
	return YAML(file)
}

// YAML encodes plain data with an indent of two spaces.
func YAML(data any) []byte {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(data); err != nil {
		panic(err) // plain data always encodes
	}
	_ = encoder.Close()
	return text.Bytes()
}
