// Package authored reads and writes the files that the web app has forms for: the settings, the prompt, the icon and
// the remote mounts. Each has a file of its own here. The package does no I/O.
package authored

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// SettingsFile is the path of an environment's settings, which the server writes.
const SettingsFile = ".archmax/settings.yml"

// Settings hold an environment's model, and a copy of its names from the database.
type Settings struct {
	Agent, Environment, Branch string
	Models                     Models
}

// Models are the model that an environment's sessions call, and those that answer in order while a model is down.
type Models struct {
	Agent     Model   `yaml:"agent,omitempty"`
	Fallbacks []Model `yaml:"fallbacks,omitempty"`
}

// Equal reports whether both choose the same models in the same order.
func (m Models) Equal(other Models) bool {
	return m.Agent == other.Agent && slices.Equal(m.Fallbacks, other.Fallbacks)
}

// All lists the agent's model, if there is one, and then the fallbacks.
func (m Models) All() []Model {
	if m.Agent == (Model{}) {
		return m.Fallbacks
	}
	return append([]Model{m.Agent}, m.Fallbacks...)
}

// A Model names a model and its connection. The zero Model means none.
type Model struct {
	Connection string `json:"connection" yaml:"connection" minLength:"1" maxLength:"64"`
	Model      string `json:"model" yaml:"model" minLength:"1" maxLength:"100"`
}

// String spells the model as a workflow does.
func (m Model) String() string { return m.Connection + "/" + m.Model }

// ParseSettings reads the settings file. It returns what it could read even if there are findings.
func ParseSettings(text string) (s Settings, findings []diag.Diagnostic) {
	reader := yamldoc.Reader{File: SettingsFile}
	root := reader.Parse(text).Mapping("version", "agent", "environment", "workflowsDir", "model")
	readVersion(root)
	root.Get("workflowsDir").OneOf(workflow.Folder)
	environment := root.Get("environment").Mapping("name", "branch")
	s.Agent, s.Environment, s.Branch = root.Get("agent").Mapping("name").Get("name").Str(), environment.Get("name").Str(), environment.Get("branch").Str()
	models := root.Get("model").Mapping("agent", "fallbacks")
	s.Models.Agent = readModel(models.Get("agent"))
	fallbacks := models.Get("fallbacks")
	for _, item := range fallbacks.Items() {
		s.Models.Fallbacks = append(s.Models.Fallbacks, readModel(item))
	}
	if len(s.Models.Fallbacks) > connection.MaxFallbacks {
		fallbacks.Invalidf("can have at most %d models", connection.MaxFallbacks)
	}
	return s, reader.Diagnostics()
}

func readModel(field *yamldoc.Field) Model {
	field.Mapping("connection", "model")
	return Model{field.Get("connection").Required().Text(), field.Get("model").Required().Text()}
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
		Version      int    `yaml:"version"`
		Agent        named  `yaml:"agent"`
		Environment  named  `yaml:"environment"`
		WorkflowsDir string `yaml:"workflowsDir"`
		Model        Models `yaml:"model,omitempty"`
	}{1, named{Name: s.Agent}, named{s.Environment, s.Branch}, workflow.Folder, s.Models}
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
