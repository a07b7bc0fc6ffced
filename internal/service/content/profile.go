package content

import (
	"bytes"
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/wire"
)

// A Profile is an agent's prompt, description, models, recursion limit and icon, as one environment's draft has them.
type Profile struct {
	Prompt         string           `json:"prompt" doc:"AGENTS.md below its frontmatter."`
	Description    string           `json:"description"`
	Model          authored.Model   `json:"model,omitzero"`
	FallbackModels []authored.Model `json:"fallbackModels" nullable:"false" doc:"They are asked in order while a model is down."`
	RecursionLimit int              `json:"recursionLimit"`
	Icon           git.Hash         `json:"icon,omitzero" doc:"The hash of icon.png, if there is one."`
	Warnings       []wire.Notice    `json:"warnings" nullable:"false"`
}

// Tag returns the profile's ETag.
func (p Profile) Tag() string {
	return git.BlobHash(fmt.Appendf(nil, "%q %q %q %q %d %s", p.Prompt, p.Description, p.Model, p.FallbackModels, p.RecursionLimit, p.Icon)).String()
}

// Profile returns the draft's profile.
func (s *Service) Profile(ctx context.Context, ref *EnvironmentRef) (Profile, error) {
	return Read(ctx, s, ref, (*EnvironmentTx).Profile)
}

// Profile reads the draft's profile, with warnings about its frontmatter and its model.
func (env *EnvironmentTx) Profile() (p Profile, err error) {
	content, err := ReadOptional(env.Draft, authored.PromptFile)
	if err != nil {
		return p, err
	}
	prompt := authored.ParsePrompt(content)
	p = Profile{Prompt: prompt.Document(), RecursionLimit: env.RecursionLimit, Warnings: []wire.Notice{}}
	if p.Description, err = prompt.Description(); err != nil {
		p.Warnings = append(p.Warnings, wire.Notice{Code: "prompt.frontmatter", Message: err.Error()})
	}
	if p.Icon, err = env.Draft.Hash(authored.IconFile); err != nil {
		return p, err
	}
	models, err := ModelsIn(env.Draft)
	p.Model, p.FallbackModels = models.Agent, append([]authored.Model{}, models.Fallbacks...)
	if err != nil || len(models.All()) == 0 {
		return p, err
	}
	connections, err := env.DraftConnections()
	if err != nil {
		return p, err
	}
	p.Warnings = append(p.Warnings, ModelProblems(models, connections)...)
	return p, nil
}

// A ProfileChange is a request to change a profile. Fields that are left out keep their values.
type ProfileChange struct {
	Prompt         *string                        `json:"prompt,omitempty"`
	Description    *string                        `json:"description,omitempty" doc:"At most 500 characters."`
	Model          wire.Clearable[authored.Model] `json:"model,omitempty" doc:"Or null for none."`
	FallbackModels *[]authored.Model              `json:"fallbackModels,omitempty" maxItems:"8" doc:"The whole list, in order. An empty one removes them."`
	RecursionLimit *int                           `json:"recursionLimit,omitempty" minimum:"1" maximum:"1000" doc:"It is kept on the environment, and is no pending change."`
	Icon           wire.Clearable[[]byte]         `json:"icon,omitempty" nullable:"true" doc:"A PNG, JPEG, WebP or GIF picture, or null for none."`
}

// ChangeProfile applies all of a change, or none of it.
func (s *Service) ChangeProfile(ctx context.Context, ref *EnvironmentRef, change ProfileChange, condition wire.Condition) (Profile, error) {
	if change.Icon.Value != nil {
		icon, err := authored.Icon(change.Icon.Value)
		if err != nil {
			return Profile{}, err
		}
		change.Icon.Value = icon
	}
	return Write(ctx, s, ref, func(env *EnvironmentTx) (Profile, error) {
		before, err := env.Profile()
		if err != nil {
			return Profile{}, err
		}
		if err := condition.Check("the profile", before.Tag()); err != nil {
			return Profile{}, err
		}
		for _, apply := range []func(Profile, ProfileChange) error{env.changePrompt, env.changeIcon, env.changeModels, env.changeRecursionLimit} {
			if err := apply(before, change); err != nil {
				return Profile{}, err
			}
		}
		return env.Profile()
	})
}

func (env *EnvironmentTx) changePrompt(before Profile, change ProfileChange) error {
	document, description := wire.Given(change.Prompt, before.Prompt), wire.Given(change.Description, before.Description)
	if document == before.Prompt && description == before.Description {
		return nil
	}
	content, err := ReadOptional(env.Draft, authored.PromptFile)
	if err != nil {
		return err
	}
	prompt := authored.ParsePrompt(content)
	if document != before.Prompt {
		prompt.SetDocument(document)
	}
	if description != before.Description {
		description, err := names.Text("description", description, authored.MaxDescription)
		if err != nil {
			return err
		}
		if err := prompt.SetDescription(description); err != nil {
			return err
		}
	}
	text := prompt.Text()
	if !utf8.Valid(content) && bytes.ContainsRune(text, utf8.RuneError) {
		return problem.Invalid("prompt.encoding", "%s is not UTF-8, and this change would lose some of its characters. Save the file as UTF-8 first.", authored.PromptFile)
	}
	return env.apply(Edit{Path: authored.PromptFile, Base64: text})
}

func (env *EnvironmentTx) changeIcon(before Profile, change ProfileChange) error {
	if !change.Icon.Given || change.Icon.Value == nil && before.Icon.IsZero() {
		return nil
	}
	return env.apply(Edit{Path: authored.IconFile, Base64: change.Icon.Value, Delete: change.Icon.Value == nil})
}

func (env *EnvironmentTx) changeRecursionLimit(before Profile, change ProfileChange) error {
	env.RecursionLimit = wire.Given(change.RecursionLimit, before.RecursionLimit)
	if env.RecursionLimit == before.RecursionLimit {
		return nil
	}
	if err := env.Family.Save(env.Tx, &env.Environment); err != nil {
		return err
	}
	return env.Audit("environment.recursion_limit", fmt.Sprint(env.RecursionLimit))
}
