package policy

import (
	"time"

	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Caller says on whose authority a tool is called.
type Caller string

// The callers.
const (
	// Agent is the model of an agent or grader state.
	Agent Caller = "agent"
	// Script is archmax_eval, archmax_run or a code state. It has the rights of
	// the state that it runs in.
	Script Caller = "script"
	// Hook is a hook, a rubric, or the runtime checking a file value. It needs
	// no grant, and no state's own lists bind it.
	Hook Caller = "hook"
)

// A Call is a request to run a tool.
type Call struct {
	// State is the slug of the state that governs the call.
	State  string
	Caller Caller
	Tool   Tool
	// Args, with references substituted, and the session's Variables hold JSON
	// values, numbers as json.Number. They must not be changed.
	Args, Variables map[string]any
	// ReplyOnly is set while the session is parked, when no tool may run.
	ReplyOnly bool
	// ReadOnly is set if a host's tool says that it changes nothing.
	ReadOnly bool
	// Approved is set if a person has approved exactly this call.
	Approved bool

	// Known, Callers and Now are what conditions see beside Args and Variables. The engine
	// sets them only if the workflow, or one that called it, has facts, conditions or limits.
	Known Known
	// Callers has what the calling sessions know, the parent first. A caller's rules are judged on its own.
	Callers []Known
	Now     time.Time
}

// Known is what one session knows. It holds JSON values, which must not be changed. A nil field is empty.
type Known struct {
	// Facts has each fact's value by name. A fact with a key is an object of its entries.
	Facts expr.Object
	// Decisions has the "edge", "by" and "fields" of each decision that stands, by human state.
	Decisions expr.Object
}

// A Verdict is the decision on a Call.
type Verdict struct {
	Allowed bool
	// Rule is the id of the rule that decided, such as "zone.read-only".
	Rule string
	// Reason tells the caller why a call is blocked and what to do instead.
	Reason string
}

// A Ruling is a Verdict with what the engine must do about it.
type Ruling struct {
	Verdict
	// Ask is set if the call needs a person's approval, and no rule blocks it. The verdict
	// is then RuleAsk, unless the call is Approved.
	Ask *workflow.Ask
	// Charges must be reserved before the call runs.
	Charges []Charge
}

// A Rule is a host's own judgement, asked about every call that no zone or
// denial has blocked. If it decides, its verdict stands in place of the grants.
// The call's path arguments are canonical: no leading slash, "." or "..".
// It must be safe for concurrent use.
type Rule func(Call) (verdict Verdict, decided bool)

// The rule ids, in the order in which the rules are tried.
const (
	RulePathArgument       = "tool.path-argument"
	RulePathForm           = "tool.path-form"
	RuleEscape             = "zone.escape"
	RuleGovernancePlane    = "zone.governance-plane"
	RuleSkillOnly          = "script.skill-only"
	RuleReplyOnly          = "tool.reply-only"
	RuleEval               = "tool.eval"
	RuleUngrantable        = "tool.ungrantable"
	RuleReadOnly           = "zone.read-only"
	RuleRuntimeInternal    = "zone.runtime-internal"
	RuleRuntimeManaged     = "zone.runtime-managed"
	RuleSkillForbidden     = "skill.forbidden"
	RuleSkillNotAllowed    = "skill.not-allowed"
	RuleMountForbidden     = "mount.forbidden"
	RuleMountNotAllowed    = "mount.not-allowed"
	RuleMountReadOnly      = "mount.read-only"
	RuleForbidden          = "tool.forbidden"
	RuleForbiddenHere      = "tool.forbidden-here"
	RuleStarter            = "tool.starter"
	RuleHost               = "host.rule" // a host's verdict that gave no id
	RuleScratchpad         = "tool.scratchpad"
	RuleOffloadRead        = "tool.offload-read"
	RuleAllowed            = "tool.allowed"
	RuleCondition          = "tool.condition"
	RuleUnresolvedVariable = "tool.unresolved-variable"
	RuleNotAllowed         = "tool.not-allowed"
	RuleNever              = "invariant.never"
	RuleOnlyIn             = "invariant.only-in"
	RuleOnlyAfter          = "invariant.only-after"
	RuleMaxCalls           = "invariant.max-calls"
	RuleRequire            = "invariant.require"
	RuleAsked              = "invariant.asked"
	RuleLimit              = "invariant.limit"
	RuleApprovalMissing    = "approval.missing"
	RuleApprovalVoid       = "approval.void"
	RuleApprovalUsed       = "approval.used"
	RuleUnknownEffect      = "effect.unknown"
	RuleAskScript          = "tool.ask-script"
	RuleAsk                = "tool.ask"
)
