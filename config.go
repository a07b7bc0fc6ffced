package archmax

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/archmax/archmax/internal/runtime/config"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Config says which workflow to run and what surrounds it. The zero Config is
// the only workflow of the working directory, on the endpoint that the
// ARCHMAX_* variables name.
type Config struct {
	// Root is the workspace's folder; it defaults to the working directory.
	Root string
	// FS, if set, serves the workspace's files in place of Root.
	FS fs.FS
	// Workflow is a slug. It may be empty when the workspace has only one.
	Workflow string
	// Env, unless nil, replaces the process's environment and the working
	// directory's .env, as NAME=value pairs. The workspace's .env fills its gaps.
	Env []string

	// Model runs every call, in place of the endpoint. The model ids that a
	// workflow declares then have no effect, and a warning says so.
	Model Model
	// ModelFactory makes the models, in place of the endpoint. It is called once
	// for each distinct choice. At most one of Model and ModelFactory is set.
	ModelFactory func(ModelChoice) (Model, error)
	// Endpoint outranks the variables that say how the endpoint is spoken to.
	Endpoint Endpoint
	// FallbackModels are asked in order while a model is down, and outrank ARCHMAX_FALLBACK_MODELS.
	// They are named as in a workflow. Like Endpoint, they cannot be used with Model or ModelFactory.
	FallbackModels []string
	// PromptCache outranks the workflow's settings and the environment.
	PromptCache PromptCache
	// Pricing is keyed by a model id, a pattern such as "claude-haiku-*", or "default". An id also prices
	// that model's dated snapshots, under any provider's prefix. If nil, it comes from the ARCHMAX_PRICE_* variables.
	Pricing map[string]Price
	// SystemPrompt follows AGENTS.md in the system prompt.
	SystemPrompt string

	// Tools can be granted by the workflow, beside the built-in ones.
	Tools []Tool
	// ToolTimeout cancels a call to one of Tools; it defaults to five minutes.
	ToolTimeout time.Duration
	// Rules judge each tool call that the workflow has not forbidden, in order.
	Rules []Rule
	// HookKinds run the hooks of the kinds that a workflow lists in extensions.hooks.
	HookKinds map[string]HookKind
	// Images, unless nil, shows the agent pictures: those that it reads, scanned pages, and those that its tools return.
	Images *Images
	// Mounts is all that the agent can see beyond its session's own folder.
	// If nil, it is [DefaultMounts], and each folder of storage/ as a governed, writable mount.
	Mounts []Mount
	// SkillSources are paths inside Mounts, each a skill or a folder of skills.
	// If nil, it is "skills".
	SkillSources []string
	// TriggerKeys are the host's own keys in a trigger's declaration, which
	// [Validate] then takes without a warning.
	TriggerKeys []string

	// Store keeps the sessions. It defaults to the folder "sessions" in Root,
	// or to memory when FS is set and Root is not.
	Store Store
	// SessionPath is a dotted path to the session id in a firing's variables.
	// It outranks the path that a trigger declares.
	SessionPath string
	// RecursionLimit bounds the steps of one invocation. It defaults to 400, or
	// twice the workflow's budget.maxModelCalls if that is more.
	RecursionLimit int
	// MaxDepth bounds how deep sub-workflows nest, and MaxChildren how many of
	// one session's run at once. Both hold for started sessions too. They default to 3 and 4.
	MaxDepth, MaxChildren int

	// OnEvent hears what happens, in order within a session. The session waits
	// for it, and different sessions call it concurrently.
	OnEvent func(Event)
	// Tracing gets the spans. If nil, they go to the collector that the OTEL_*
	// variables name, if any.
	Tracing trace.TracerProvider
	// Now is the clock; it defaults to time.Now.
	Now func() time.Time
}

// DefaultMounts serves skills/, AGENTS.md and .platform/ from a workspace's
// root, read-only. Append to it to add a mount.
func DefaultMounts(root fs.FS) []Mount { return workspace.DefaultMounts(root) }

// Workflows lists the slugs of a workspace's workflows, sorted.
func Workflows(c Config) ([]string, error) { return workflow.List(c.authored()) }

func (c Config) root() string { return cmp.Or(c.Root, ".") }

func (c Config) authored() fs.FS {
	if c.FS != nil {
		return c.FS
	}
	return os.DirFS(c.root())
}

func (c Config) mounts() []Mount {
	if c.Mounts != nil {
		return c.Mounts
	}
	return append(DefaultMounts(c.authored()), c.storageMounts()...)
}

func (c Config) store() Store {
	switch {
	case c.Store != nil:
		return c.Store
	case c.FS != nil && c.Root == "":
		return MemoryStore()
	}
	return FolderStore(filepath.Join(c.root(), "sessions"))
}

func (c Config) environment() (config.Env, error) {
	if c.Env != nil {
		return config.Load(c.Env, nil, c.authored())
	}
	return config.Load(os.Environ(), os.DirFS("."), c.authored())
}

// slug names the workflow, which need not exist if the caller chose it.
func (c Config) slug() (string, error) {
	if c.Workflow != "" {
		return c.Workflow, nil
	}
	slugs, err := Workflows(c)
	switch {
	case err != nil:
		return "", err
	case len(slugs) == 0:
		return "", fmt.Errorf("%w: the workspace has no workflows/<slug>/workflow.yaml", engine.ErrInvalid)
	case len(slugs) > 1:
		return "", fmt.Errorf("%w: set Config.Workflow to one of %s", engine.ErrInvalid, strings.Join(slugs, ", "))
	}
	return slugs[0], nil
}

// DefaultImages returns the value of Config.Images that the command line and the server use. It shows the newest 20 pictures.
func DefaultImages() *Images { return engine.DefaultImages() }
