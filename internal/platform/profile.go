package platform

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/names"
)

// A Profile is the agent as one environment's draft has it.
type Profile struct {
	Prompt         string         `json:"prompt" doc:"AGENTS.md below its frontmatter."`
	Description    string         `json:"description"`
	Model          authored.Model `json:"model,omitzero"`
	RecursionLimit int            `json:"recursionLimit"`
	Icon           git.Hash       `json:"icon,omitzero" doc:"The hash of icon.png, if there is one."`
	Warnings       []Notice       `json:"warnings" nullable:"false"`
}

// Tag is the profile's ETag.
func (p Profile) Tag() string {
	return git.BlobHash(fmt.Appendf(nil, "%q %q %q %d %s", p.Prompt, p.Description, p.Model, p.RecursionLimit, p.Icon)).String()
}

// Profile reads the draft's.
func (e *EnvironmentScope) Profile(ctx context.Context) (Profile, error) {
	return reading(ctx, e, (*site).profile)
}

func (s *site) profile() (p Profile, err error) {
	content, err := readOptional(s.draft, authored.PromptFile)
	if err != nil {
		return p, err
	}
	prompt := authored.ParsePrompt(content)
	p = Profile{Prompt: prompt.Document(), RecursionLimit: s.RecursionLimit, Warnings: []Notice{}}
	if p.Description, err = prompt.Description(); err != nil {
		p.Warnings = append(p.Warnings, Notice{"prompt.frontmatter", err.Error()})
	}
	if p.Icon, err = s.draft.Hash(authored.IconFile); err != nil {
		return p, err
	}
	if p.Model, err = modelIn(s.draft); err != nil || p.Model == (authored.Model{}) {
		return p, err
	}
	connections, err := s.draftConnections()
	p.Warnings = append(p.Warnings, modelTrouble(p.Model, connections)...)
	return p, err
}

const codeNoModelConnection = "model.connection"

func modelTrouble(model authored.Model, connections map[string]Connection) []Notice {
	connection := connections[model.Connection]
	if connection.Kind != "llm" {
		return []Notice{{codeNoModelConnection, fmt.Sprintf("The model needs an llm connection named %.64q, here or in a parent's current version.", model.Connection)}}
	} else if !connection.rated(model.Model) {
		return []Notice{{"model.unrated", fmt.Sprintf("The connection %s has no rate for %s, so its spend cannot be measured and no spend cap is enforced for it.", model.Connection, model.Model)}}
	}
	return nil
}

// A ProfileChange leaves out what stays.
type ProfileChange struct {
	Prompt         *string                   `json:"prompt,omitempty"`
	Description    *string                   `json:"description,omitempty" doc:"At most 500 characters."`
	Model          Clearable[authored.Model] `json:"model,omitempty" doc:"Or null for none."`
	RecursionLimit *int                      `json:"recursionLimit,omitempty" minimum:"1" maximum:"1000" doc:"It is kept on the environment, and is no pending change."`
	Icon           Clearable[[]byte]         `json:"icon,omitempty" nullable:"true" doc:"A PNG, JPEG, WebP or GIF picture, or null for none."`
}

// ChangeProfile saves all of a change, or nothing.
func (e *EnvironmentScope) ChangeProfile(ctx context.Context, in ProfileChange, condition Condition) (p Profile, err error) {
	if in.Icon.Value != nil {
		if in.Icon.Value, err = authored.Icon(in.Icon.Value); err != nil {
			return p, err
		}
	}
	return writing(ctx, e, func(s *site) (Profile, error) {
		before, err := s.profile()
		if err == nil {
			err = condition.check("the profile", before.Tag())
		}
		for _, change := range []func(Profile, ProfileChange) error{s.changePrompt, s.changeIcon, s.changeModel, s.changeRecursionLimit} {
			if err == nil {
				err = change(before, in)
			}
		}
		if err != nil {
			return before, err
		}
		return s.profile()
	})
}

func (s *site) changePrompt(before Profile, in ProfileChange) error {
	document, description := given(in.Prompt, before.Prompt), given(in.Description, before.Description)
	if document == before.Prompt && description == before.Description {
		return nil
	}
	content, err := readOptional(s.draft, authored.PromptFile)
	prompt := authored.ParsePrompt(content)
	if document != before.Prompt {
		prompt.SetDocument(document)
	}
	if err == nil && description != before.Description {
		if description, err = names.Text("description", description, authored.MaxDescription); err == nil {
			err = prompt.SetDescription(description)
		}
	}
	if err != nil {
		return err
	}
	text := prompt.Text()
	if !utf8.Valid(content) && bytes.ContainsRune(text, utf8.RuneError) {
		return problem.Invalid("prompt.encoding", "%s is not UTF-8, and this change would lose some of its characters. Save the file as UTF-8 first.", authored.PromptFile)
	}
	return s.apply(Edit{Path: authored.PromptFile, Base64: text})
}

func (s *site) changeIcon(before Profile, in ProfileChange) error {
	if !in.Icon.Given || in.Icon.Value == nil && before.Icon.IsZero() {
		return nil
	}
	return s.apply(Edit{Path: authored.IconFile, Base64: in.Icon.Value, Delete: in.Icon.Value == nil})
}

func (s *site) changeModel(before Profile, in ProfileChange) (err error) {
	model := in.Model.Value
	if !in.Model.Given || model == before.Model {
		return nil
	}
	if model != (authored.Model{}) {
		if model.Model, err = names.Name("model", model.Model); err != nil {
			return err
		}
		connections, err := s.draftConnections()
		if err != nil {
			return err
		}
		if trouble := modelTrouble(model, connections); trouble != nil && trouble[0].Code == codeNoModelConnection {
			return problem.Invalid(trouble[0].Code, "%s", trouble[0].Message)
		}
	}
	if err := s.setModel(model); err != nil {
		return err
	}
	return s.record("environment.model", strings.TrimSpace(model.Connection+" "+model.Model))
}

func (s *site) changeRecursionLimit(before Profile, in ProfileChange) error {
	if s.RecursionLimit = given(in.RecursionLimit, before.RecursionLimit); s.RecursionLimit == before.RecursionLimit {
		return nil
	}
	if err := s.family.Save(s.tx, &s.Environment); err != nil {
		return err
	}
	return s.record("environment.recursion_limit", fmt.Sprint(s.RecursionLimit))
}
