# Generated from the OpenAPI document by make sdk. Do not edit it.
# ruff: noqa: E501

from __future__ import annotations

from typing import Any, Literal, TypedDict

from typing_extensions import NotRequired


class APIKey(TypedDict):
    createdAt: str
    expiresAt: NotRequired[str]
    id: str
    key: NotRequired[str]
    """Shown only once, when it is created."""
    member: str
    """The e-mail address of who it acts as."""
    name: str


class Acceptance(TypedDict):
    name: NotRequired[str]
    password: NotRequired[str]
    """A new one, or that of the address's account. Not needed by someone who is signed in to that account."""
    token: str


class AccountChange(TypedDict):
    name: NotRequired[str]
    organization: NotRequired[str]
    """The slug of the one to make active, for requests that name none. An API key cannot switch."""


class ActingCall(TypedDict):
    args: dict[str, Any]
    callId: str
    cause: NotRequired[str]
    sessionId: str
    state: str
    tool: str


class Action(TypedDict):
    action: Literal['resume', 'cancel', 'delete', 'erase']
    actor: str
    createdAt: str
    done: int
    id: str
    skipped: int
    """Those that were gone by their turn, or had nothing to resume or to cancel."""
    status: Literal['selecting', 'running', 'finished']
    """While it is selecting, its total is not known yet."""
    total: int


class Agent(TypedDict):
    createdAt: str
    gitPath: str
    """Where on this server git clones it from."""
    id: str
    kind: Literal['agent', 'assistant']
    name: str
    permissions: list[str]
    project: str
    """Its slug."""
    role: Literal['viewer', 'operator', 'maintainer', 'administrator']
    """The caller's."""
    slug: str


class AgentChange(TypedDict):
    name: NotRequired[str]
    """A new name gives a new slug."""
    project: NotRequired[str]


class AguiAnswer(TypedDict):
    interruptId: str
    payload: NotRequired[Any]
    """{to, comment, variables}, as the interrupt's responseSchema says."""
    status: Literal['resolved', 'cancelled']


class AguiContext(TypedDict):
    description: str
    value: str


class Allowance(TypedDict):
    later: NotRequired[bool]
    to: str
    tool: str
    where: NotRequired[str]


class Allowed(TypedDict):
    later: NotRequired[bool]
    """It needed another decision too."""
    tool: str
    where: NotRequired[str]
    """The limits on its arguments."""


class Announcement(TypedDict):
    attempts: int
    event: Literal[
        'decision.requested',
        'release.requested',
        'session.failed',
        'effect.unknown',
        'cap.reached',
        'rollout.rolled_back',
    ]
    id: str
    """For a webhook, the header webhook-id of every attempt."""
    more: NotRequired[int]
    """How many later events of its type it counts, which get no message of their own."""
    nextAt: NotRequired[str]
    recipient: NotRequired[str]
    """Of an e-mail."""
    result: NotRequired[str]
    """Of the last attempt."""
    seq: int
    """A decision's, and otherwise 0."""
    sessionId: str
    """Empty for a release."""
    status: Literal['pending', 'delivered', 'failed']
    triedAt: NotRequired[str]


class Approval(TypedDict):
    edge: str
    state: str


class AskedCall(TypedDict):
    args: dict[str, Any]
    callId: str
    tool: str


Barred = TypedDict(
    'Barred',
    {
        'as': str,
        'member': str,
    },
)


class CLI(TypedDict):
    description: str
    name: str


class CallMark(TypedDict):
    callId: str
    """One of the session's unknownEffects."""
    comment: NotRequired[str]
    """The agent reads it."""
    done: bool
    """Whether the call took effect. If it did not, the agent may make it again."""


class CandidateSummary(TypedDict):
    authors: list[str]
    """Each one's work needs another's approval."""
    commit: NotRequired[str]
    """Set once it is stored. The environment's files can be read at it."""
    createdAt: NotRequired[str]
    environment: str
    """The one that it would go into."""
    id: str
    """It changes with any edit, which voids the results and the approvals."""
    outdated: NotRequired[str]
    """How its source has changed since. It then does not pass, and takes no signature."""
    source: NotRequired[str]
    """The environment, the branch or the kit that it comes from."""
    way: Literal[
        'publish',
        'promote',
        'push',
        'branch',
        'kit',
        'descendant',
        'kit-edit',
        'terminal',
        'parent',
    ]


class Cap(TypedDict):
    per: NotRequired[Literal['tenant']]
    """With tenant, each tenant may spend this much."""
    period: Literal['day', 'month', 'session']
    usd: float
    workflow: str


class Change(TypedDict):
    change: Literal['added', 'modified', 'deleted']
    diff: NotRequired[str]
    """A unified diff, if one was asked for."""
    noDiff: NotRequired[Literal['binary', 'large']]
    """Why there is no diff."""
    path: str


class Channel(TypedDict):
    approvers: NotRequired[bool]
    events: list[str]
    gone: NotRequired[bool]
    """The receiver answered 410, so nothing is sent until the channel is saved again."""
    hideValues: bool
    kind: Literal['slack', 'email', 'webhook']
    name: str
    testing: bool
    to: NotRequired[list[str] | None]
    url: NotRequired[str]
    """A webhook's. Slack's URL is a secret, and is never shown."""


class ChannelChange(TypedDict):
    approvers: NotRequired[bool]
    """Also mail each decision to the members who may make it."""
    events: NotRequired[list[str] | None]
    """Any of decision.requested, release.requested, session.failed, effect.unknown, cap.reached and rollout.rolled_back. The default is all."""
    hideValues: NotRequired[bool]
    """Leave out the values, the instructions and the reason for a failure."""
    kind: Literal['slack', 'email', 'webhook']
    newSecret: NotRequired[bool]
    """Replace a webhook's signing secret. The old one ends at once."""
    testing: NotRequired[bool]
    """Tell of testing sessions too."""
    to: NotRequired[list[str] | None]
    """The addresses that get e-mail."""
    url: NotRequired[str]
    """Of the webhook, or of Slack's incoming webhook. Without it, the channel keeps its URL."""


class ChannelTest(TypedDict):
    delivered: bool
    result: str


class ChatMessage(TypedDict):
    text: str
    threadId: str
    """Any text. The messages that share it share a session."""


class ChatWorkflow(TypedDict):
    files: list[str]
    """The files that the trigger requires, by their variables."""
    slug: str
    title: NotRequired[str]


class CheckResult(TypedDict):
    detail: str
    name: Literal['validation', 'invariants', 'cases', 'rehearsal', 'approval']
    required: bool
    """The gate has it among its checks."""
    status: Literal['passed', 'failed', 'running', 'pending', 'skipped']
    """A pending one has not been run, or not approved. A skipped one has nothing to check."""


class CheckRun(TypedDict):
    checks: NotRequired[list[Literal['cases', 'rehearsal']] | None]
    """By default those of the two that the gate has."""


class Choice(TypedDict):
    comment: NotRequired[str]
    seq: NotRequired[int]
    """The pending decision's. With it, an old page cannot decide a later question. If several sub-workflows ask, it picks one."""
    to: str
    """A transition's target. For a call, approve or reject."""
    variables: NotRequired[dict[str, Any]]
    """New values for the decision's fields, or for the call's arguments."""


class Command(TypedDict):
    command: str
    cwd: NotRequired[str]
    """By default the image's working folder."""
    timeoutMs: NotRequired[int]
    """Two minutes by default."""


class CommandResult(TypedDict):
    durationMs: int
    exitCode: int
    stderr: str
    """If a limit ended the command, the last line says which."""
    stdout: str
    timedOut: NotRequired[bool]
    truncated: bool
    """The middle of a stream was left out."""


Condition = TypedDict(
    'Condition',
    {
        'else': NotRequired[str],
        'that': str | None,
    },
)


class ConnectionFate(TypedDict):
    change: Literal['added', 'replaced', 'kept']
    slug: str


class ConnectionTest(TypedDict):
    message: str
    models: NotRequired[list[str] | None]
    """The ids of the models that the endpoint lists."""
    ok: bool
    tools: NotRequired[list[str] | None]
    """The full names of its tools, if they are known."""


class Delegation(TypedDict):
    dispatchId: str
    seq: NotRequired[int]
    sessionId: str
    state: str
    toolCallId: NotRequired[str]
    workflow: str


class Delivery(TypedDict):
    message: NotRequired[str]
    trigger: str
    """The workflow need not declare it."""
    variables: NotRequired[dict[str, Any]]


class Diagnostic(TypedDict):
    code: NotRequired[str]
    column: NotRequired[int]
    field: NotRequired[str]
    file: NotRequired[str]
    line: NotRequired[int]
    message: str
    severity: str


Edge = TypedDict(
    'Edge',
    {
        'from': str,
        'sessions': int,
        'to': str,
        'workflow': str,
    },
)


class Edit(TypedDict):
    base64: NotRequired[str]
    """The new bytes, in place of content."""
    content: NotRequired[str]
    """The new text."""
    delete: NotRequired[bool]
    ifMatch: NotRequired[str]
    """The hash that the file must still have."""
    ifNoneMatch: NotRequired[str]
    """* if the file must not exist."""
    path: str


class Edits(TypedDict):
    files: list[Edit]
    revision: NotRequired[int]
    """From the list of changes. If the draft has moved on since, the request is refused."""


class Effect(TypedDict):
    args: dict[str, Any]
    """Of a file tool, only the paths."""
    tool: str


class EmbeddingChange(TypedDict):
    baseUrl: NotRequired[str]
    """The address of an OpenAI-compatible API, before /embeddings."""
    key: NotRequired[str]
    """It is sent as a bearer token, and never shown. Empty means none."""
    model: NotRequired[str]
    rate: NotRequired[float]
    """USD for a million tokens. null removes it, and so does a change of model that gives none."""


class Entry(TypedDict):
    action: str
    actor: str
    """An e-mail address, or admin for a command on the server's machine."""
    agentId: NotRequired[str]
    apiKeyId: NotRequired[str]
    at: str
    detail: NotRequired[str]
    id: str
    target: str


class EnvironmentChange(TypedDict):
    branch: NotRequired[str]
    """The draft starts again from it. One that does not exist starts at the current version."""
    force: NotRequired[bool]
    """Go ahead although a workflow that works now would stop working. The audit log notes it."""
    name: NotRequired[str]
    override: NotRequired[str]
    """An administrator's reason for releasing it whatever the gate says. It is stored with the version."""
    parent: NotRequired[str | None]
    """A name, or null for none."""


class Erased(TypedDict):
    action: Literal['resume', 'cancel', 'delete', 'erase']
    actor: str
    createdAt: str
    done: int
    id: str
    missing: list[str]
    """The ids that no session has. The receipts of an earlier session with such an id are erased all the same."""
    skipped: int
    """Those that were gone by their turn, or had nothing to resume or to cancel."""
    status: Literal['selecting', 'running', 'finished']
    """While it is selecting, its total is not known yet."""
    total: int


class Erasure(TypedDict):
    sessions: NotRequired[list[str] | None]
    """Their ids. Their replays and the sessions that they started go too."""
    tenant: NotRequired[str]


class Evaluation(TypedDict):
    actor: str
    createdAt: str
    failed: int
    id: str
    passed: int
    reason: NotRequired[str]
    """Why it could not run to its end."""
    status: Literal['queued', 'running', 'passed', 'failed']
    workflow: str


class EvaluationDetail(TypedDict):
    actor: str
    createdAt: str
    failed: int
    id: str
    passed: int
    reason: NotRequired[str]
    """Why it could not run to its end."""
    results: list[Any]
    """As archmax test --json gives them."""
    status: Literal['queued', 'running', 'passed', 'failed']
    workflow: str


class Evidence(TypedDict):
    late: NotRequired[bool]
    """It was changed between the park and the freeze, as after a crash."""
    path: str
    reason: NotRequired[str]
    """Why it is not frozen."""
    sha256: NotRequired[str]
    size: NotRequired[int]
    status: Literal['frozen', 'missing', 'too_large', 'unreadable']


class EvidencePreview(TypedDict):
    converted: NotRequired[bool]
    """The file is a document, whose layout and pictures the text does not have."""
    cutOff: NotRequired[bool]
    """The text is only the first 128 KiB."""
    reason: NotRequired[str]
    """Why the file gives no text."""
    text: str


class ExactValue(TypedDict):
    asked: NotRequired[str]
    """If a person changed the value: the one that the session asked about, or null."""
    json: str
    name: str


class Exit(TypedDict):
    code: NotRequired[str]
    reason: NotRequired[str]
    success: bool


class Fact(TypedDict):
    expiresAt: NotRequired[str]
    key: NotRequired[str]
    name: str
    readAt: str
    tool: str
    value: Any


class Feedback(TypedDict):
    at: str
    author: str
    """A member's e-mail address, or 'tenant' and the tenant's id."""
    comment: NotRequired[str]
    score: float


class FieldRules(TypedDict):
    accept: NotRequired[list[str] | None]
    content: NotRequired[str]
    enum: NotRequired[list[str] | None]
    format: NotRequired[str]
    maxItems: NotRequired[int]
    maxLength: NotRequired[int]
    maxSize: NotRequired[int]
    maximum: NotRequired[str]
    minItems: NotRequired[int]
    minLength: NotRequired[int]
    minimum: NotRequired[str]
    pattern: NotRequired[str]


class Figures(TypedDict):
    blockedCalls: int
    """The agent's calls that the rules or a person refused."""
    cachedShare: NotRequired[float]
    """Of the input tokens, from 0 to 1."""
    cancelled: int
    completed: int
    costPerSessionUsd: NotRequired[float]
    """The mean of the sessions that have a cost, with their sub-workflows."""
    failed: int
    medianMs: NotRequired[int]
    """Of the time that a session worked, without its waits."""
    p95Ms: NotRequired[int]
    ratings: int
    """How much feedback there is."""
    rejected: int
    running: int
    score: NotRequired[float]
    """The mean of that feedback, from 0 to 1."""
    sessions: int
    waiting: int
    """For a decision, an event or room under a spend cap."""
    waitingForPeopleMs: NotRequired[float]
    """The mean of the sessions that have had a decision."""


class File(TypedDict):
    hash: str
    """Its git object id, which in quotes is its ETag."""
    path: str


class Folder(TypedDict):
    name: str


class Forcing(TypedDict):
    force: NotRequired[bool]
    """Go ahead although a workflow that works now would stop working. The audit log notes it."""


class Gate(TypedDict):
    checks: NotRequired[
        list[Literal['validation', 'invariants', 'cases', 'rehearsal', 'approval']]
    ]
    """By default those that call no model: validation, invariants and approval."""
    mode: Literal['report', 'enforce']
    rehearsalSessions: NotRequired[int]
    """How many recent production sessions a rehearsal takes: 20 by default."""


class Grant(TypedDict):
    group: str
    role: Literal['viewer', 'operator', 'maintainer', 'administrator']


GraphCondition = TypedDict(
    'GraphCondition',
    {
        'else': NotRequired[str],
        'that': str,
    },
)


class GraphEdge(TypedDict):
    description: NotRequired[str]
    to: str
    type: NotRequired[str]
    when: NotRequired[list[GraphCondition]]


GraphFact = TypedDict(
    'GraphFact',
    {
        'from': NotRequired[list[str]],
        'key': NotRequired[str],
        'maxAge': NotRequired[str],
        'name': str,
        'once': NotRequired[bool],
        'outdatedBy': NotRequired[list[str]],
        'value': NotRequired[str],
    },
)


class GraphInput(TypedDict):
    accept: NotRequired[list[str]]
    description: NotRequired[str]
    enum: NotRequired[list[str]]
    name: str
    type: NotRequired[str]


class GraphTimeout(TypedDict):
    after: str
    """A duration such as 24h."""
    to: str


class GraphTrigger(TypedDict):
    cron: NotRequired[str]
    guard: NotRequired[str]
    """The connection that checks who calls a webhook."""
    id: str
    requires: list[GraphInput]
    served: bool
    """The server fires it, so it can be listened to."""
    state: str
    type: NotRequired[str]


class Group(TypedDict):
    builtIn: bool
    createAgents: bool
    id: str
    name: str
    slug: str


class GroupChange(TypedDict):
    createAgents: NotRequired[bool]
    name: NotRequired[str]


class GroupDetail(TypedDict):
    builtIn: bool
    createAgents: bool
    id: str
    members: list[str]
    """Their e-mail addresses."""
    name: str
    roles: dict[str, str]
    """By agent slug, for the agents that the caller can open."""
    slug: str


class Hit(TypedDict):
    line: NotRequired[int]
    """Where it starts in a text or Markdown file."""
    page: NotRequired[int]
    """Of a PDF, or the number of a slide."""
    path: str
    score: float
    text: str


class HookDelivery(TypedDict):
    at: str
    event: NotRequired[str]
    """The sender's name for the kind of event."""
    id: str
    outcome: Literal['accepted', 'repeated', 'dropped', 'handshake', 'refused']
    """repeated is a redelivery, dropped was not wanted by the trigger's when, and handshake only tested the address."""
    reason: NotRequired[str]
    """Why it was refused or dropped."""
    sessionId: NotRequired[str]
    status: int
    """The HTTP status of the answer, unless the sender waited for the outcome."""


class IdentityProvider(TypedDict):
    clientId: str
    """The application's id there."""
    issuer: str
    """The URL that names it in OpenID Connect."""


class ImportedDocument(TypedDict):
    file: str
    hash: str
    operations: list[str]


class Invitation(TypedDict):
    email: str
    expiresAt: str
    groups: list[str]
    id: str
    mailError: NotRequired[str]
    """Why the server's mail with the link failed."""
    mailed: NotRequired[bool]
    """The link has been sent to the address. Set only when it is created."""
    organization: str
    """Its name."""
    token: NotRequired[str]
    """Shown only once, when it is created."""
    url: NotRequired[str]
    """The link to send, shown only once."""


class InvitationToken(TypedDict):
    token: str


class KnowledgeFile(TypedDict):
    note: NotRequired[str]
    """Why a part of it, or all, cannot be searched."""
    path: str
    sha256: NotRequired[str]
    """In quotes it is the ETag. A remote mount's file has none."""
    size: int
    updatedAt: str


class Limit(TypedDict):
    by: NotRequired[str]
    max: float
    per: str
    sum: NotRequired[str]


class LimitTotal(TypedDict):
    by: NotRequired[str]
    left: str
    """An exact decimal."""
    used: str
    """An exact decimal."""


class LinkedEnvironment(TypedDict):
    agent: str
    """Its slug."""
    environment: str


class Machine(TypedDict):
    actor: str
    createdAt: str
    id: str
    link: NotRequired[str]
    """The agent/environment whose link's variables it has."""
    snapshot: str


class MadeCase(TypedDict):
    fixtures: list[str]
    """The paths of the files that the session was handed."""
    id: str
    path: str
    workflow: str


class Member(TypedDict):
    email: str
    groups: list[str]
    """Their slugs."""
    id: str
    joinedAt: str
    name: str


class Model(TypedDict):
    connection: str
    model: str


class ModelKeys(TypedDict):
    api: NotRequired[Literal['chat', 'responses', 'messages']]
    contextWindow: NotRequired[int]
    maxOutputTokens: NotRequired[int]
    reasoningEffort: NotRequired[
        Literal['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']
    ]


class Mount(TypedDict):
    connection: str
    """The slug of an s3 connection."""
    prefix: NotRequired[str]
    """The folder in the bucket."""
    readOnly: NotRequired[bool]
    version: NotRequired[int]
    """1, which is the default."""


class MountConnection(TypedDict):
    connection: str
    mount: str


class Naming(TypedDict):
    name: str


class NewAgent(TypedDict):
    kind: NotRequired[Literal['agent', 'assistant']]
    name: str
    project: NotRequired[str]
    """Its slug. By default the default project."""
    template: NotRequired[Literal['starter', 'invoices', 'alerts', 'helpdesk', 'blank']]
    """By default starter, and for an assistant blank."""


NewCandidate = TypedDict(
    'NewCandidate',
    {
        'commit': NotRequired[str],
        'draft': NotRequired[bool],
        'from': NotRequired[str],
    },
)


class NewCap(TypedDict):
    per: NotRequired[Literal['tenant']]
    """With tenant, each tenant may spend this much. The workflow can have such a cap beside the one for all its sessions."""
    period: Literal['day', 'month', 'session']
    """In UTC."""
    usd: float


class NewCase(TypedDict):
    id: NotRequired[str]
    """A slug, which names the case's file. By default it comes from the session's title or id."""


class NewEnvironment(TypedDict):
    branch: NotRequired[str]
    """By default the name's slug."""
    fromCommit: NotRequired[str]
    """A commit in the history of the source's branch. By default its current version."""
    fromEnvironmentId: NotRequired[str]
    """The id or the name of the environment to copy."""
    name: str
    parent: NotRequired[str]
    """The name of the environment to inherit from and promote into. It is also the source, unless one is given."""


class NewEvaluation(TypedDict):
    filter: NotRequired[str]
    """Only the cases whose path holds this text."""
    workflow: str


class NewGroup(TypedDict):
    createAgents: NotRequired[bool]
    name: str


class NewInvitation(TypedDict):
    email: str
    groups: NotRequired[list[str] | None]
    """The slugs of the groups to join. Without any, the member can open no agent."""


class NewKey(TypedDict):
    expiresAt: NotRequired[str]
    """Never by default, and never later than the key that makes it."""
    name: str


class NewLink(TypedDict):
    kit: str
    """Its slug."""
    override: NotRequired[str]
    """An administrator's reason for releasing it whatever the gate says. It is stored with the version."""
    variables: NotRequired[dict[str, str | None]]
    """While the kit stays the same, only those named change, and null removes one."""


class NewMachine(TypedDict):
    link: NotRequired[str]
    """A linked agent/environment, for a machine with that link's variables too."""


class NewReplay(TypedDict):
    live: NotRequired[bool]
    """Run the tools for real, and stop at each human state for a new decision. By default acting calls are answered from the record, and nothing outside changes."""


class NewRollout(TypedDict):
    percent: int
    """Of the new production sessions. The others open on the version before."""
    rollback: NotRequired[bool]
    """Restore the version before once the new one clearly has more failed and rejected sessions."""


class NewTenantSession(TypedDict):
    agent: str
    """Its slug."""
    environment: str
    tenantId: str
    """Your own id of the end user."""
    ttlSeconds: NotRequired[int]
    """An hour by default."""
    view: NotRequired[Literal['conversation', 'full']]
    """By default the token reads the conversation, the status and the trigger's returns. With full it also reads tool calls and results, every variable, the cost and a pending decision."""
    workflow: NotRequired[str]
    """The only one that the tenant may start. By default any."""


class Notice(TypedDict):
    code: str
    message: str


class Notification(TypedDict):
    attempts: int
    event: Literal[
        'decision.requested',
        'release.requested',
        'session.failed',
        'effect.unknown',
        'cap.reached',
        'rollout.rolled_back',
    ]
    id: str
    """For a webhook, the header webhook-id of every attempt."""
    more: NotRequired[int]
    """How many later events of its type it counts, which get no message of their own."""
    nextAt: NotRequired[str]
    recipient: NotRequired[str]
    """Of an e-mail."""
    result: NotRequired[str]
    """Of the last attempt."""
    seq: int
    """A decision's, and otherwise 0."""
    sessionId: str
    """Empty for a release."""
    status: Literal['pending', 'delivered', 'failed']
    triedAt: NotRequired[str]


class OAuth(TypedDict):
    audience: NotRequired[str]
    """The API's identifier, for a provider that asks for one. With identityProvider, the issuer URL of the service's provider."""
    authorizeUrl: NotRequired[str]
    """Where a person signs in. Without it, tokenUrl is asked with the client's secret alone."""
    clientId: NotRequired[str]
    """Without it, archmax registers itself with an MCP server's provider."""
    grant: NotRequired[Literal['authorization-code', 'client-credentials']]
    """By default client-credentials for a tokenUrl without an authorizeUrl, and otherwise authorization-code."""
    identityProvider: NotRequired[IdentityProvider]
    """For cross-app access: the company's own provider, where a person signs in and which decides on the access."""
    scopes: NotRequired[list[str] | None]
    """For an MCP server without tokenUrl, by default those that the server asks for."""
    tokenUrl: NotRequired[str]
    """Without it, an MCP server is asked for its provider."""


class OpenAPIImport(TypedDict):
    content: NotRequired[str]
    """Its JSON or YAML, in place of url."""
    file: str
    """The path in the draft that a connection's spec then names."""
    operations: list[str]
    """Names or operationIds, in which * stands for any text."""
    replace: NotRequired[bool]
    """Without it, a file that exists is refused."""
    url: NotRequired[str]
    """Where the server fetches it, without a credential."""


class OpenAPISource(TypedDict):
    content: NotRequired[str]
    """Its JSON or YAML, in place of url."""
    url: NotRequired[str]
    """Where the server fetches it, without a credential."""


class OperationSummary(TypedDict):
    id: str
    """The operationId, which may have characters that a tool's name may not."""
    method: str
    name: str
    """The tool's name, without its collection."""
    path: str
    problem: NotRequired[str]
    """Why the operation cannot be used."""
    summary: NotRequired[str]


class Organization(TypedDict):
    id: str
    name: str
    slug: str


class Override(TypedDict):
    reason: str
    """It is stored with the version."""


class PageAPIKey(TypedDict):
    items: list[APIKey]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageAction(TypedDict):
    items: list[Action]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageAgent(TypedDict):
    items: list[Agent]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageAnnouncement(TypedDict):
    items: list[Announcement]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageCandidateSummary(TypedDict):
    items: list[CandidateSummary]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageCap(TypedDict):
    items: list[Cap]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageChannel(TypedDict):
    items: list[Channel]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageEntry(TypedDict):
    items: list[Entry]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageEvaluation(TypedDict):
    items: list[Evaluation]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageFile(TypedDict):
    items: list[File]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageFolder(TypedDict):
    items: list[Folder]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageGrant(TypedDict):
    items: list[Grant]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageGroupDetail(TypedDict):
    items: list[GroupDetail]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageHit(TypedDict):
    items: list[Hit]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""
    note: NotRequired[str]
    """Why the kit's embedding model took no part."""


class PageHookDelivery(TypedDict):
    items: list[HookDelivery]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageInvitation(TypedDict):
    items: list[Invitation]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageKnowledgeFile(TypedDict):
    items: list[KnowledgeFile]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageMachine(TypedDict):
    items: list[Machine]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageMember(TypedDict):
    items: list[Member]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageNotification(TypedDict):
    items: list[Notification]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PasswordChange(TypedDict):
    current: str
    password: str


class PathStep(TypedDict):
    label: NotRequired[str]
    state: str
    via: Literal['trigger', 'transition', 'on_error', 'timeout', 'delegation']
    workflow: str


class PendingChanges(TypedDict):
    items: list[Change]
    revision: int


class Preset(TypedDict):
    description: str
    image: str
    name: str


class Problem(TypedDict):
    candidate: NotRequired[str]
    """With gate.blocked, the id of what is held."""
    code: str
    """Stable between releases, unlike detail."""
    detail: str
    errors: NotRequired[list[Diagnostic] | None]
    """Each thing that is wrong with the input, and where."""
    gate: NotRequired[str]
    """With gate.blocked, where the candidate waits, as agent/environment."""
    status: int
    title: str


class Profile(TypedDict):
    description: str
    fallbackModels: list[Model]
    """They are asked in order while a model is down."""
    icon: NotRequired[str]
    """The hash of icon.png, if there is one."""
    model: NotRequired[Model]
    prompt: str
    """AGENTS.md below its frontmatter."""
    recursionLimit: int
    warnings: list[Notice]


class ProfileChange(TypedDict):
    description: NotRequired[str]
    """At most 500 characters."""
    fallbackModels: NotRequired[list[Model]]
    """The whole list, in order. An empty one removes them."""
    icon: NotRequired[str | None]
    """A PNG, JPEG, WebP or GIF picture, or null for none."""
    model: NotRequired[Model]
    """Or null for none."""
    prompt: NotRequired[str]
    recursionLimit: NotRequired[int]
    """It is kept on the environment, and is no pending change."""


class Project(TypedDict):
    default: bool
    id: str
    name: str
    slug: str


Promotion = TypedDict(
    'Promotion',
    {
        'description': NotRequired[str],
        'force': NotRequired[bool],
        'from': NotRequired[str],
        'onto': NotRequired[str],
        'override': NotRequired[str],
        'rollout': NotRequired[NewRollout],
    },
)


class Publication(TypedDict):
    description: NotRequired[str]
    force: NotRequired[bool]
    """Go ahead although a workflow that works now would stop working. The audit log notes it."""
    override: NotRequired[str]
    """An administrator's reason for releasing it whatever the gate says. It is stored with the version."""
    revision: NotRequired[int]
    """From the list of changes. If the draft has moved on since, the request is refused."""
    rollout: NotRequired[NewRollout]
    """Without it, all new sessions open on the new version."""


Query = TypedDict(
    'Query',
    {
        'code': NotRequired[str],
        'commit': NotRequired[str],
        'flagged': NotRequired[bool],
        'from': NotRequired[str],
        'mode': NotRequired[str],
        'outcome': NotRequired[str],
        'q': NotRequired[str],
        'startedBy': NotRequired[str],
        'status': NotRequired[str],
        'tenant': NotRequired[str],
        'to': NotRequired[str],
        'trigger': NotRequired[str],
        'workflow': NotRequired[str],
    },
)


class Rate(TypedDict):
    cacheRead: NotRequired[float]
    """By default the input rate."""
    cacheWrite: NotRequired[float]
    """By default 1.25 times the input rate, or twice that rate for a cache that lasts an hour."""
    input: float
    output: float


class Rating(TypedDict):
    comment: NotRequired[str]
    """Up to 4,000 characters."""
    score: float
    """From 0 for bad to 1 for good."""


class Receipt(TypedDict):
    firing: int
    """Its number in the session."""
    postponed: NotRequired[str]
    """With wait: why the session waits for a model or a tool server. It goes on by itself."""
    sessionId: str


class Release(TypedDict):
    approvedBy: NotRequired[str]
    """Who approved its widening at an enforced gate: e-mail addresses, with commas between."""
    author: str
    """An e-mail address."""
    authorName: str
    commit: str
    createdAt: str
    current: bool
    description: str
    diagnostics: list[Diagnostic]
    """What validation finds in the workflows and skills that it touches. They block it only if they break a working workflow, or under an enforced gate."""
    environment: str
    """The name of the one that has the version."""
    kind: Literal['publish', 'promote', 'restore']
    number: int
    """Counts from 1 in each environment."""
    overriddenBy: NotRequired[str]
    """The administrator who let it through the gate."""
    override: NotRequired[str]
    """Their reason."""
    previous: NotRequired[str]
    """The version that was current before."""
    rolloutPercent: NotRequired[int]
    """Set if only this share of the new sessions opens on it."""
    source: NotRequired[str]
    """The name of the environment that was promoted, or the commit that was restored."""
    sourceId: NotRequired[str]
    """The id of the environment that was promoted, which outlasts a rename."""
    warnings: NotRequired[list[Notice] | None]
    """The schedules that it adds to a fork, which start paused."""


class Remark(TypedDict):
    message: str


class RemoteMount(TypedDict):
    connection: str
    """The slug of an s3 connection."""
    hash: str
    """Of its file, for If-Match."""
    prefix: NotRequired[str]
    """The folder in the bucket."""
    readOnly: NotRequired[bool]
    slug: str
    version: NotRequired[int]
    """1, which is the default."""


class Replay(TypedDict):
    live: bool
    """Its tools run for real, and people make its decisions. Otherwise it changes nothing outside, and its repeated decisions are nobody's approval."""
    of: str
    """The session that it repeats."""


class Restoration(TypedDict):
    commit: str
    description: NotRequired[str]
    force: NotRequired[bool]
    """Go ahead although a workflow that works now would stop working. The audit log notes it."""


class Retention(TypedDict):
    days: int
    """Counted from a session's last change. With 0, the default, all are kept."""


class Reviewed(TypedDict):
    revision: NotRequired[int]
    """From the list of changes. If the draft has moved on since, the request is refused."""


class RoleChoice(TypedDict):
    role: Literal['viewer', 'operator', 'maintainer', 'administrator']


class RolloutChange(TypedDict):
    percent: NotRequired[int]
    """100 ends the rollout, and 0 pauses it."""
    rollback: NotRequired[bool]


class RolloutSide(TypedDict):
    badShare: float
    """Failed and rejected sessions, of those that are neither running nor cancelled."""
    blockedCalls: int
    """The agent's calls that the rules or a person refused."""
    cachedShare: NotRequired[float]
    """Of the input tokens, from 0 to 1."""
    cancelled: int
    commit: str
    completed: int
    costPerSessionUsd: NotRequired[float]
    """The mean of the sessions that have a cost, with their sub-workflows."""
    failed: int
    high: float
    """Its end."""
    low: float
    """The start of that share's 95% confidence interval."""
    medianMs: NotRequired[int]
    """Of the time that a session worked, without its waits."""
    p95Ms: NotRequired[int]
    ratings: int
    """How much feedback there is."""
    rejected: int
    running: int
    score: NotRequired[float]
    """The mean of that feedback, from 0 to 1."""
    sessions: int
    version: int
    waiting: int
    """For a decision, an event or room under a spend cap."""
    waitingForPeopleMs: NotRequired[float]
    """The mean of the sessions that have had a decision."""


class RunAgentInput(TypedDict):
    context: NotRequired[list[AguiContext] | None]
    """It follows the new message."""
    messages: list[dict[str, Any]]
    """The last is the user's new one. The session keeps its own history."""
    resume: NotRequired[list[AguiAnswer] | None]
    """An entry that resolves a decision's interrupt decides it, in place of a message."""
    runId: str
    """A run that repeats one in its thread gets the first's events, and does nothing."""
    threadId: str
    """The runs that share it share a session."""


class SandboxChange(TypedDict):
    clis: NotRequired[list[str]]
    """From the catalogue, or packages of the image's package manager."""
    cpus: NotRequired[float]
    """1 by default."""
    image: NotRequired[str]
    """An OCI reference. It replaces a runtime or an archive."""
    initScript: NotRequired[str]
    """Run once, by the bake."""
    memoryMib: NotRequired[int]
    """1024 by default."""
    network: NotRequired[Literal['none', 'outbound']]
    """Of the machines; none by default."""
    processes: NotRequired[int]
    """512 by default."""
    runtime: NotRequired[str]
    """A preset, debian by default. It replaces an image or an archive."""
    variables: NotRequired[dict[str, str | None]]
    """The bake has these too, unlike the kit's."""


class SandboxSupport(TypedDict):
    clis: list[CLI]
    cpuLimit: bool
    memoryLimit: bool
    missing: NotRequired[str]
    outbound: bool
    outboundMissing: NotRequired[str]
    processLimit: bool
    ready: bool
    rootless: bool
    runtime: str
    runtimes: list[Preset]
    seccomp: bool
    userNamespace: bool
    version: NotRequired[str]


class Saved(TypedDict):
    files: list[File]
    """Those that were written."""
    revision: int


class SavedCap(TypedDict):
    per: NotRequired[Literal['tenant']]
    """With tenant, each tenant may spend this much."""
    period: Literal['day', 'month', 'session']
    usd: float
    warnings: list[Notice]
    workflow: str


class SavedChannel(TypedDict):
    approvers: NotRequired[bool]
    events: list[str]
    gone: NotRequired[bool]
    """The receiver answered 410, so nothing is sent until the channel is saved again."""
    hideValues: bool
    kind: Literal['slack', 'email', 'webhook']
    name: str
    secret: NotRequired[str]
    """A webhook's new signing secret. It is shown only once."""
    testing: bool
    to: NotRequired[list[str] | None]
    url: NotRequired[str]
    """A webhook's. Slack's URL is a secret, and is never shown."""


class SavedWebhook(TypedDict):
    gone: NotRequired[bool]
    """The receiver answered 410, so nothing is sent until the webhook is saved again."""
    secret: NotRequired[str]
    """It is shown only once."""
    testing: bool
    """Testing sessions are announced too."""
    url: NotRequired[str]
    """There is none until it is set."""


class Secret(TypedDict):
    onlyNew: NotRequired[bool]
    """Refuse it if the environment has, or inherits, a credential of this name."""
    origin: NotRequired[str]
    """The only scheme, host and port that it may be sent to. A guard's secret needs none."""
    tokenOrigin: NotRequired[str]
    """For an OAuth client's secret: the origin of the token endpoint, which alone gets the secret. The tokens go only to origin."""
    value: str
    """For an s3 connection, the access key id, a colon and the secret key. A JSON object, such as a service account's key file, may span lines."""


class ServerTools(TypedDict):
    error: NotRequired[str]
    server: str
    tools: list[str]
    """Their full names, whether or not a group has them."""


class Setup(TypedDict):
    email: str
    name: NotRequired[str]
    organization: str
    password: str
    token: str
    """From the link that an empty server prints."""


class SignIn(TypedDict):
    email: str
    password: str


class SignInPage(TypedDict):
    redirectUrl: str
    """Where the provider sends the browser back to. An application that you register there must list it."""
    url: str
    """The provider's page. Open it within 10 minutes, in a browser where the same member is signed in to this server."""


class SignInState(TypedDict):
    at: NotRequired[str]
    by: NotRequired[str]
    """The member who signed in."""
    inheritedFrom: NotRequired[str]
    """The ancestor that has it."""
    reason: NotRequired[str]
    """Why an earlier sign-in no longer serves."""
    status: Literal['signed-in', 'needed']
    """While one is needed, the sessions that use the connection wait."""


class Signature(TypedDict):
    at: str
    by: str
    """An e-mail address."""
    reason: NotRequired[str]


class Snapshot(TypedDict):
    actor: str
    createdAt: str
    current: bool
    """Machines start from it."""
    done: NotRequired[int]
    """The stage's bytes so far."""
    endedAt: NotRequired[str]
    id: str
    image: NotRequired[str]
    """Pinned by digest."""
    reason: NotRequired[str]
    """Why it failed."""
    size: NotRequired[int]
    """The bytes stored."""
    stage: NotRequired[Literal['pull', 'unpack', 'clis', 'init', 'save']]
    stale: bool
    """The image, the CLIs, the init script or the sandbox's variables have changed since."""
    status: Literal['baking', 'ready', 'failed']
    total: NotRequired[int]
    """Left out if it is not known."""


class SnapshotDetail(TypedDict):
    actor: str
    createdAt: str
    current: bool
    """Machines start from it."""
    done: NotRequired[int]
    """The stage's bytes so far."""
    endedAt: NotRequired[str]
    id: str
    image: NotRequired[str]
    """Pinned by digest."""
    log: str
    """What installing the CLIs and the init script printed."""
    reason: NotRequired[str]
    """Why it failed."""
    size: NotRequired[int]
    """The bytes stored."""
    stage: NotRequired[Literal['pull', 'unpack', 'clis', 'init', 'save']]
    stale: bool
    """The image, the CLIs, the init script or the sandbox's variables have changed since."""
    status: Literal['baking', 'ready', 'failed']
    total: NotRequired[int]
    """Left out if it is not known."""


class SpendItem(TypedDict):
    calls: int
    estimatedCalls: int
    """Their usage is unknown, so they are charged their worst case."""
    inputTokens: int
    key: str
    """The day, workflow, model, agent, project or tenant. What no tenant has spent has an empty key."""
    outputTokens: int
    unratedCalls: int
    """Their model has no rate and the endpoint reported no cost, so they are neither in usd nor capped."""
    usd: float


class SpendReport(TypedDict):
    items: list[SpendItem]
    totalUsd: float


class Start(TypedDict):
    message: NotRequired[str]
    mode: Literal['testing', 'production']
    """Testing reads the draft at each turn. Production keeps the version that is current now."""
    sessionId: NotRequired[str]
    """Continues that session, or starts one under the id."""
    trigger: NotRequired[str]
    """By default manual."""
    variables: NotRequired[dict[str, Any]]
    workflow: str
    """An assistant's is chat. archmax-design is the design agent, which needs agent:write."""


class StartedBy(TypedDict):
    key: str
    sessionId: str


class StatsItem(TypedDict):
    blockedCalls: int
    """The agent's calls that the rules or a person refused."""
    cachedShare: NotRequired[float]
    """Of the input tokens, from 0 to 1."""
    cancelled: int
    completed: int
    costPerSessionUsd: NotRequired[float]
    """The mean of the sessions that have a cost, with their sub-workflows."""
    failed: int
    key: str
    """The day on which they opened, their version's commit, their workflow, or a state that they entered."""
    medianMs: NotRequired[int]
    """Of the time that a session worked, without its waits."""
    p95Ms: NotRequired[int]
    ratings: int
    """How much feedback there is."""
    rejected: int
    running: int
    score: NotRequired[float]
    """The mean of that feedback, from 0 to 1."""
    sessions: int
    version: NotRequired[int]
    """With by=version, its number."""
    waiting: int
    """For a decision, an event or room under a spend cap."""
    waitingForPeopleMs: NotRequired[float]
    """The mean of the sessions that have had a decision."""
    workflow: NotRequired[str]
    """With by=state, the state's."""


class Step(TypedDict):
    kind: str
    reason: NotRequired[str]
    status: NotRequired[str]
    to: str
    tool: NotRequired[str]
    ts: int
    workflow: NotRequired[str]


class StoredFile(TypedDict):
    path: str
    sha256: NotRequired[str]
    """In quotes it is the ETag. A remote mount's file has none."""
    size: int
    updatedAt: str


class TenantSession(TypedDict):
    expiresAt: str
    tenantId: str
    token: str
    view: Literal['conversation', 'full']


class Terminal(TypedDict):
    archive: NotRequired[str]
    """The SHA-256 of an uploaded image, which stands for image and runtime."""
    clis: NotRequired[list[str] | None]
    cpus: NotRequired[float]
    enabled: bool
    """Without it, sessions have no machine."""
    image: NotRequired[str]
    initScript: NotRequired[str]
    kit: NotRequired[str]
    """The name of the kit that locks it."""
    locked: bool
    """The linked kit has a sandbox. These are its settings, and the environment's own are ignored."""
    memoryMib: NotRequired[int]
    network: NotRequired[Literal['none', 'outbound']]
    processes: NotRequired[int]
    runtime: NotRequired[str]
    snapshot: NotRequired[Snapshot]
    """The current one."""
    variables: NotRequired[dict[str, str]]
    """Every value is masked."""


class ToolCall(TypedDict):
    args: Any
    id: str
    name: str


class ToolServer(TypedDict):
    acts: NotRequired[list[str] | None]
    """The tools that change something, although the server says readOnlyHint."""
    clientSecret: NotRequired[str]
    """With oauth: the kit's variable that has the client's secret, written as ${NAME}."""
    headers: NotRequired[dict[str, str]]
    """In a value, ${NAME} is a variable. A secret belongs in one."""
    idempotent: NotRequired[list[str] | None]
    """The tools that take effect once, however often a call is sent with the same idempotency key."""
    identitySecret: NotRequired[str]
    """The same for the client's secret at oauth.identityProvider."""
    oauth: NotRequired[OAuth]
    """How it gets access tokens. An empty object asks the server for its provider."""
    readOnly: NotRequired[list[str] | None]
    """The tools that change nothing, although the server does not say readOnlyHint."""
    url: str


class Tools(TypedDict):
    groups: NotRequired[dict[str, list[str] | None]]
    """Tools' full names, by group. If you list some of a server's tools in a group, sessions see only those tools."""
    servers: NotRequired[dict[str, ToolServer]]
    """By name. The tool find of the server crm is crm__find."""


class Total(TypedDict):
    calls: int
    estimatedCalls: int
    """Their usage is unknown, so they are charged their worst case."""
    inputTokens: int
    outputTokens: int
    unratedCalls: int
    """Their model has no rate and the endpoint reported no cost, so they are neither in usd nor capped."""
    usd: float


class Transition(TypedDict):
    description: NotRequired[str]
    to: str
    type: NotRequired[str]


class Trial(TypedDict):
    dimensions: NotRequired[int]
    """How many numbers its vectors have, if it works."""
    error: NotRequired[str]


class Trigger(TypedDict):
    cron: NotRequired[str]
    heardIn: NotRequired[str]
    """The testing session that closed its last listen window."""
    id: str
    listeningUntil: NotRequired[str]
    nextAt: NotRequired[str]
    reason: NotRequired[str]
    """Why it is not served."""
    status: Literal['active', 'paused', 'not-served', 'draft']
    """Only a schedule can be paused."""
    timezone: NotRequired[str]
    type: str
    url: NotRequired[str]
    """A webhook's. It fires the workflow, so it is shown only with session:run."""
    workflow: str


class UnsavedFile(TypedDict):
    content: str
    path: str


class Usage(TypedDict):
    cacheCreationTokens: int
    cacheReadTokens: int
    costUsd: NotRequired[float]
    inputTokens: int
    outputTokens: int


class Validation(TypedDict):
    diagnostics: list[Diagnostic]
    valid: bool


class Variable(TypedDict):
    locked: bool
    lockedBy: NotRequired[str]
    value: Any


class Version(TypedDict):
    approvedBy: NotRequired[str]
    """Who approved its widening at an enforced gate: e-mail addresses, with commas between."""
    author: str
    """An e-mail address."""
    authorName: str
    commit: str
    createdAt: str
    current: bool
    description: str
    kind: Literal['publish', 'promote', 'restore']
    number: int
    """Counts from 1 in each environment."""
    overriddenBy: NotRequired[str]
    """The administrator who let it through the gate."""
    override: NotRequired[str]
    """Their reason."""
    source: NotRequired[str]
    """The name of the environment that was promoted, or the commit that was restored."""
    sourceId: NotRequired[str]
    """The id of the environment that was promoted, which outlasts a rename."""


class VersionDetail(TypedDict):
    approvedBy: NotRequired[str]
    """Who approved its widening at an enforced gate: e-mail addresses, with commas between."""
    author: str
    """An e-mail address."""
    authorName: str
    changes: list[Change]
    """Since the version before it."""
    commit: str
    createdAt: str
    current: bool
    description: str
    kind: Literal['publish', 'promote', 'restore']
    number: int
    """Counts from 1 in each environment."""
    overriddenBy: NotRequired[str]
    """The administrator who let it through the gate."""
    override: NotRequired[str]
    """Their reason."""
    source: NotRequired[str]
    """The name of the environment that was promoted, or the commit that was restored."""
    sourceId: NotRequired[str]
    """The id of the environment that was promoted, which outlasts a rename."""


class Vote(TypedDict):
    apiKeyId: NotRequired[str]
    at: str
    comment: NotRequired[str]
    edge: NotRequired[str]
    """The transition's type."""
    member: str
    """An e-mail address."""
    to: str
    void: NotRequired[str]
    """Why the vote no longer counts."""


class Voting(TypedDict):
    needed: int
    """How many more people must agree with the choice that has the most votes."""
    refusal: NotRequired[str]
    """Why the session could not follow the last answer to this decision."""
    stuck: NotRequired[str]
    """Why the present members cannot reach a decision."""
    values: NotRequired[list[ExactValue] | None]
    """The fields or the call's arguments, with the voters' changes."""
    variables: NotRequired[dict[str, Any]]
    """What voters have changed. A vote must give each of these in its own variables, unless it rejects."""
    votes: NotRequired[list[Vote] | None]
    """Oldest first, and one for each member."""
    whyNot: NotRequired[str]
    """Why you may not decide this."""


class WaitingRelease(TypedDict):
    agent: str
    """Its slug."""
    agentName: str
    authors: list[str]
    """Each one's work needs another's approval."""
    commit: NotRequired[str]
    """Set once it is stored. The environment's files can be read at it."""
    createdAt: NotRequired[str]
    environment: str
    """The one that it would go into."""
    id: str
    """It changes with any edit, which voids the results and the approvals."""
    outdated: NotRequired[str]
    """How its source has changed since. It then does not pass, and takes no signature."""
    source: NotRequired[str]
    """The environment, the branch or the kit that it comes from."""
    way: Literal[
        'publish',
        'promote',
        'push',
        'branch',
        'kit',
        'descendant',
        'kit-edit',
        'terminal',
        'parent',
    ]


class Webhook(TypedDict):
    gone: NotRequired[bool]
    """The receiver answered 410, so nothing is sent until the webhook is saved again."""
    testing: bool
    """Testing sessions are announced too."""
    url: NotRequired[str]
    """There is none until it is set."""


class WebhookChange(TypedDict):
    newSecret: NotRequired[bool]
    """The old one ends at once."""
    testing: NotRequired[bool]
    """Announce the decisions of testing sessions too."""
    url: str


class Welcome(TypedDict):
    needsSetup: bool
    oidc: NotRequired[str]
    """Where a browser begins single sign-on, if there is any."""
    version: str


class Withholding(TypedDict):
    candidate: NotRequired[str]
    """Set once it has been proposed there."""
    content: Literal['version', 'draft']
    """Production sessions execute the current version, and testing sessions and evaluations the draft."""
    gate: str
    """The environment whose gate must approve: this one or an ancestor."""
    propose: NewCandidate
    """What to propose there."""
    reason: str


class WorkflowSummary(TypedDict):
    disabled: NotRequired[bool]
    errors: int
    slug: str
    states: int
    title: NotRequired[str]
    triggers: list[str]
    warnings: int


class Account(TypedDict):
    apiKeyId: NotRequired[str]
    """The key of this request."""
    email: str
    id: str
    name: str
    organization: NotRequired[Organization]
    """The one that the request names, or else the active one."""
    organizations: list[Organization]
    """An API key sees only its own."""
    permissions: list[str]
    """In the active organization. Each agent lists its own."""


class Attestation(TypedDict):
    allowed: NotRequired[list[Allowed] | None]
    """The tools that act which the choice led to."""
    apiKeyId: NotRequired[str]
    approvers: NotRequired[list[str] | None]
    asked: NotRequired[dict[str, Any]]
    """The same as the session asked about them, if a person changed any."""
    askedBy: NotRequired[str]
    """The sub-workflow that asked, if one did."""
    at: str
    comment: NotRequired[str]
    commit: NotRequired[str]
    """A production session's version."""
    decidedBy: str
    """In words: everyone whose vote counted, or that nobody decided in time."""
    edge: NotRequired[str]
    """The transition's type."""
    erased: NotRequired[bool]
    """Its comments, its values and the names of its evidence have been erased."""
    evidence: list[Evidence]
    frozen: NotRequired[dict[str, Any]]
    """The values that the member was shown, and that the agent could not change."""
    id: str
    lasts: NotRequired[Literal['session']]
    member: str
    """The e-mail address of who decided, or cast the last vote. It is empty after a timeout."""
    mode: Literal['testing', 'production']
    quorum: NotRequired[int]
    refusal: NotRequired[str]
    """Why it is void."""
    replayOf: NotRequired[str]
    """The session whose decision a replay repeated, with nobody looking at the evidence."""
    seq: int
    sessionDeleted: NotRequired[bool]
    """The evidence went with the session, and only its hashes remain."""
    sessionId: str
    state: str
    status: Literal['accepted', 'taken', 'void']
    """Accepted until the session takes the edge. Void if it could not."""
    timedOut: NotRequired[bool]
    """Nobody decided in time, and the session took the timeout's route."""
    title: NotRequired[str]
    to: str
    tool: NotRequired[str]
    """Set if the decision was about one call."""
    tree: NotRequired[str]
    """For a testing session, the draft at that moment."""
    values: NotRequired[list[ExactValue] | None]
    """The variables as text."""
    variables: NotRequired[dict[str, Any]]
    """The fields or the call's arguments, as they were decided."""
    votes: NotRequired[list[Vote] | None]
    """With a quorum: each member's last vote, including those that were void or for another choice."""
    workflow: str


class ChatOffer(TypedDict):
    description: str
    icon: NotRequired[str]
    """The hash of icon.png, if there is one."""
    workflows: list[ChatWorkflow]


class Children(TypedDict):
    failed: int
    open: int
    total: int
    usage: NotRequired[Usage]


class Completions(TypedDict):
    about: dict[str, str]
    """What each tool does."""
    caseSchema: Any
    """The JSON Schema of a case."""
    connections: list[str]
    controls: list[str]
    """The control tools, which need no grant."""
    invariantsSchema: Any
    """The JSON Schema of invariants.yaml."""
    mounts: list[str]
    skills: list[str]
    tools: list[str]
    """Those of connections, the kit and the terminal are listed only with agent:write, since it takes a call to each server."""
    warnings: list[Notice]
    workflowSchema: Any
    """The JSON Schema of workflow.yaml."""


class Connection(TypedDict):
    acts: NotRequired[list[str] | None]
    """mcp, openapi: the tools that change something, although they are a GET or their server says readOnlyHint."""
    api: NotRequired[Literal['chat', 'responses', 'messages']]
    """llm: the form of its requests. By default the address decides."""
    audience: NotRequired[str]
    """access"""
    baseUrl: NotRequired[str]
    """llm, openapi"""
    bucket: NotRequired[str]
    """s3"""
    collection: NotRequired[str]
    """mcp, openapi"""
    contextWindow: NotRequired[int]
    """llm: the most tokens that a model takes, its answer included."""
    credential: NotRequired[str]
    """A credential's name, never the secret."""
    endpoint: NotRequired[str]
    """s3"""
    hash: str
    """Of its file, for If-Match."""
    header: NotRequired[str]
    """mcp, openapi, access"""
    idempotent: NotRequired[list[str] | None]
    """mcp, openapi: the tools that take effect once, however often a call is sent with the same idempotency key."""
    identityCredential: NotRequired[str]
    """mcp, openapi: the name of the credential with the client's secret at oauth.identityProvider."""
    inheritedFrom: NotRequired[str]
    """The ancestor whose current version has it."""
    issuer: NotRequired[str]
    """access"""
    keyHeader: NotRequired[str]
    """llm: the name of the header that carries the key, if that is not the API's usual one."""
    kind: Literal['llm', 'mcp', 'openapi', 's3', 'access']
    maxConcurrentSessions: NotRequired[int]
    """llm: how many sessions may run on it at once. Others wait their turn."""
    maxOutputTokens: NotRequired[int]
    """llm"""
    models: NotRequired[dict[str, ModelKeys]]
    """llm: by model id, the settings in which a model differs from the connection."""
    oauth: NotRequired[OAuth]
    """mcp, openapi: how it gets access tokens. Its credential is then the client's secret."""
    rates: NotRequired[dict[str, Rate]]
    """llm: by model id."""
    readOnly: NotRequired[list[str] | None]
    """mcp, openapi: the tools that change nothing, although they are no GET and their server does not say readOnlyHint."""
    reasoningEffort: NotRequired[
        Literal['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']
    ]
    """llm"""
    region: NotRequired[str]
    """s3"""
    scheme: NotRequired[
        Literal[
            'bearer',
            'hmac-sha256',
            'oidc',
            'github',
            'stripe',
            'slack',
            'standard-webhooks',
        ]
    ]
    """access"""
    signIn: NotRequired[SignInState]
    """Only in the list, for a connection that a person signs in."""
    slug: str
    spec: NotRequired[str]
    """openapi: the path of its OpenAPI document among the environment's files."""
    subject: NotRequired[str]
    """access"""
    temperature: NotRequired[float]
    """llm"""
    url: NotRequired[str]
    """mcp"""
    version: NotRequired[int]
    """1, which is the default."""


class ConnectionKeys(TypedDict):
    acts: NotRequired[list[str] | None]
    """mcp, openapi: the tools that change something, although they are a GET or their server says readOnlyHint."""
    api: NotRequired[Literal['chat', 'responses', 'messages']]
    """llm: the form of its requests. By default the address decides."""
    audience: NotRequired[str]
    """access"""
    baseUrl: NotRequired[str]
    """llm, openapi"""
    bucket: NotRequired[str]
    """s3"""
    collection: NotRequired[str]
    """mcp, openapi"""
    contextWindow: NotRequired[int]
    """llm: the most tokens that a model takes, its answer included."""
    credential: NotRequired[str]
    """A credential's name, never the secret."""
    endpoint: NotRequired[str]
    """s3"""
    header: NotRequired[str]
    """mcp, openapi, access"""
    idempotent: NotRequired[list[str] | None]
    """mcp, openapi: the tools that take effect once, however often a call is sent with the same idempotency key."""
    identityCredential: NotRequired[str]
    """mcp, openapi: the name of the credential with the client's secret at oauth.identityProvider."""
    issuer: NotRequired[str]
    """access"""
    keyHeader: NotRequired[str]
    """llm: the name of the header that carries the key, if that is not the API's usual one."""
    kind: Literal['llm', 'mcp', 'openapi', 's3', 'access']
    maxConcurrentSessions: NotRequired[int]
    """llm: how many sessions may run on it at once. Others wait their turn."""
    maxOutputTokens: NotRequired[int]
    """llm"""
    models: NotRequired[dict[str, ModelKeys]]
    """llm: by model id, the settings in which a model differs from the connection."""
    oauth: NotRequired[OAuth]
    """mcp, openapi: how it gets access tokens. Its credential is then the client's secret."""
    rates: NotRequired[dict[str, Rate]]
    """llm: by model id."""
    readOnly: NotRequired[list[str] | None]
    """mcp, openapi: the tools that change nothing, although they are no GET and their server does not say readOnlyHint."""
    reasoningEffort: NotRequired[
        Literal['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']
    ]
    """llm"""
    region: NotRequired[str]
    """s3"""
    scheme: NotRequired[
        Literal[
            'bearer',
            'hmac-sha256',
            'oidc',
            'github',
            'stripe',
            'slack',
            'standard-webhooks',
        ]
    ]
    """access"""
    spec: NotRequired[str]
    """openapi: the path of its OpenAPI document among the environment's files."""
    subject: NotRequired[str]
    """access"""
    temperature: NotRequired[float]
    """llm"""
    url: NotRequired[str]
    """mcp"""
    version: NotRequired[int]
    """1, which is the default."""


class Credential(TypedDict):
    inheritedFrom: NotRequired[str]
    name: str
    origin: NotRequired[str]
    """The only scheme, host and port that it is sent to. Without one it is sent nowhere."""
    tokenOrigin: NotRequired[str]
    """For an OAuth client's secret: the only origin that it is sent to. Its tokens are sent only to origin."""
    updatedAt: str
    usedIn: NotRequired[list[str] | None]
    """Only in the list: the environments, of this one and its descendants, whose production uses it."""
    warnings: NotRequired[list[Notice] | None]
    """Only when it is saved: the connections that cannot use it."""


class Embedding(TypedDict):
    baseUrl: str
    """The address of an OpenAI-compatible API, before /embeddings."""
    embedded: int
    """The others are found by their words alone, for now."""
    error: NotRequired[str]
    """Why the last attempt to embed passages failed. The server keeps trying."""
    hasKey: bool
    model: str
    passages: int
    rate: NotRequired[float]
    """USD for a million tokens. Without it, calls are counted but not priced."""
    spend: Total
    """The kit's own calls so far. An agent's searches count towards its workflow."""


class Environment(TypedDict):
    branch: str
    commit: NotRequired[str]
    """Its current version. There is none before its first publish."""
    createdAt: str
    default: bool
    id: str
    name: str
    parent: NotRequired[str]
    """The name of the environment that it inherits from and promotes into."""
    pendingChanges: int
    reason: NotRequired[str]
    """Why it failed."""
    recursionLimit: int
    status: Literal['provisioning', 'ready', 'failed']
    warnings: NotRequired[list[Notice] | None]
    """Only when it is created, or gets another parent."""


class Field(TypedDict):
    description: NotRequired[str]
    name: str
    rules: NotRequired[FieldRules]
    type: NotRequired[str]
    value: NotRequired[Any]


class GraphAsk(TypedDict):
    approvers: NotRequired[list[str]]
    notBy: NotRequired[list[str]]
    quorum: NotRequired[int]
    timeout: NotRequired[str]
    """A duration such as 24h, after which the call is rejected."""
    when: NotRequired[list[GraphCondition]]
    """Absent if every call is asked about."""


class GraphToolRule(TypedDict):
    ask: NotRequired[GraphAsk]
    denies: NotRequired[bool]
    tool: str
    when: NotRequired[list[GraphCondition]]


class Invariant(TypedDict):
    asked: NotRequired[bool]
    limit: NotRequired[Limit]
    line: int
    maxCalls: NotRequired[int]
    mount: NotRequired[str]
    never: NotRequired[bool]
    onlyAfter: NotRequired[Approval]
    onlyIn: NotRequired[list[str] | None]
    orAfter: NotRequired[list[Approval] | None]
    paths: NotRequired[list[str] | None]
    require: NotRequired[list[Condition] | None]
    tool: NotRequired[str]
    when: NotRequired[list[Condition] | None]


class KitChange(TypedDict):
    inMachines: NotRequired[dict[str, bool]]
    """true gives machines a variable although an MCP header uses it, and false keeps one from them. Only those named change."""
    name: NotRequired[str]
    """The slug follows it."""
    project: NotRequired[str]
    sandbox: NotRequired[SandboxChange]
    """Only the keys given change. null removes it, with its snapshots."""
    tools: NotRequired[Tools]
    """All of them."""
    variables: NotRequired[dict[str, str | None]]
    """Only those named change, and null removes one."""


class KitLink(TypedDict):
    kit: str
    """Its slug."""
    name: str
    variables: dict[str, str]
    """The link's own, masked. They beat the kit's."""
    warnings: NotRequired[list[Notice] | None]
    """The kit's MCP servers that lack a variable here."""


class LimitReport(TypedDict):
    by: NotRequired[str]
    """Each value of this has a total of its own."""
    max: str
    """An exact decimal."""
    more: NotRequired[bool]
    """There are more than the 20 totals that are listed."""
    per: Literal['session', 'day', 'month']
    period: NotRequired[str]
    """The current UTC day or month, such as 2026-01-31 or 2026-01."""
    sum: NotRequired[str]
    """What is added up. Without it, calls are counted."""
    tool: str
    """The rule's tool, with its paths if it has any."""
    totals: list[LimitTotal]
    """The largest first. A limit per session has them only if a session is named."""
    when: NotRequired[str]
    """Only calls for which this holds are counted."""
    workflow: str


class Listing(TypedDict):
    baseUrl: NotRequired[str]
    """The address of the document's first server."""
    operations: list[OperationSummary]
    title: str


class Message(TypedDict):
    answers: NotRequired[str]
    args: NotRequired[Any]
    id: NotRequired[str]
    image: NotRequired[str]
    images: NotRequired[list[str] | None]
    note: NotRequired[str]
    preview: NotRequired[str]
    reasoning: NotRequired[Any]
    role: str
    said: NotRequired[str]
    state: NotRequired[str]
    status: NotRequired[str]
    text: str
    tool: NotRequired[str]
    toolCalls: NotRequired[list[ToolCall] | None]
    visit: NotRequired[int]


class NewAction(TypedDict):
    action: Literal['resume', 'cancel', 'delete']
    all: NotRequired[bool]
    """Needed to act on every session, without a filter."""
    filter: NotRequired[Query]
    """As in the query of the list of sessions."""


class NewKit(TypedDict):
    inMachines: NotRequired[dict[str, bool]]
    """true gives machines a variable although an MCP header uses it, and false keeps one from them. Only those named change."""
    name: str
    project: NotRequired[str]
    """Its slug. By default the default project."""
    sandbox: NotRequired[SandboxChange]
    tools: NotRequired[Tools]
    variables: NotRequired[dict[str, str | None]]


class PageAttestation(TypedDict):
    items: list[Attestation]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageConnection(TypedDict):
    items: list[Connection]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageCredential(TypedDict):
    items: list[Credential]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageEnvironment(TypedDict):
    items: list[Environment]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageProject(TypedDict):
    items: list[Project]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageRemoteMount(TypedDict):
    items: list[RemoteMount]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageServerTools(TypedDict):
    items: list[ServerTools]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageSnapshotDetail(TypedDict):
    items: list[SnapshotDetail]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageStoredFile(TypedDict):
    items: list[StoredFile]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageTrigger(TypedDict):
    items: list[Trigger]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageVersion(TypedDict):
    items: list[Version]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageWaitingRelease(TypedDict):
    items: list[WaitingRelease]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageWithholding(TypedDict):
    items: list[Withholding]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageWorkflowSummary(TypedDict):
    items: list[WorkflowSummary]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class Path(TypedDict):
    condition: NotRequired[str]
    example: NotRequired[str]
    reaches: str
    steps: list[PathStep]
    text: str


class PermissionChange(TypedDict):
    direction: Literal['widened', 'narrowed', 'changed']
    kind: Literal[
        'workflow',
        'state',
        'route',
        'bypass',
        'trigger',
        'tool',
        'guard',
        'delegation',
        'denial',
        'skill',
        'mount',
        'approvers',
        'evidence',
        'hook',
        'grader',
        'script',
        'variable',
        'limit',
        'invariant',
        'fact',
        'approval',
        'connection',
        'model',
        'prompt',
        'file',
    ]
    message: str
    path: NotRequired[Path]
    state: NotRequired[str]
    workflow: NotRequired[str]


class PermissionDiff(TypedDict):
    changes: list[PermissionChange]
    widens: bool


class Rollout(TypedDict):
    new: RolloutSide
    old: RolloutSide
    percent: int
    rollback: bool
    startedAt: str
    verdict: Literal['undecided', 'worse', 'better']
    """Whether the new version's share of bad sessions clearly differs."""


class Sandbox(TypedDict):
    archive: NotRequired[str]
    """The SHA-256 of an uploaded image, which stands for image and runtime."""
    clis: NotRequired[list[str] | None]
    cpus: NotRequired[float]
    image: NotRequired[str]
    initScript: NotRequired[str]
    memoryMib: NotRequired[int]
    network: NotRequired[Literal['none', 'outbound']]
    processes: NotRequired[int]
    runtime: NotRequired[str]
    snapshot: NotRequired[Snapshot]
    """The current one."""
    variables: NotRequired[dict[str, str]]
    """Every value is masked."""


class Side(TypedDict):
    calls: list[Effect]
    outcome: str
    """The status, with the code of a failure."""
    path: list[str]
    """The states that it entered."""
    reason: NotRequired[str]
    returns: dict[str, Any]
    usage: Usage


class Stats(TypedDict):
    edges: NotRequired[list[Edge] | None]
    """With by=state, the moves between the states."""
    items: list[StatsItem]
    total: Figures


class TotalsReport(TypedDict):
    limits: list[LimitReport]
    warnings: list[Notice]


class Unsaved(TypedDict):
    files: list[UnsavedFile]


class Decision(TypedDict):
    allows: NotRequired[list[Allowance] | None]
    approvers: NotRequired[list[str] | None]
    askedBy: NotRequired[str]
    askedIn: NotRequired[str]
    barred: NotRequired[list[Barred] | None]
    call: NotRequired[AskedCall]
    conditions: NotRequired[dict[str, str]]
    createdAt: str
    dueAt: NotRequired[str]
    evidence: NotRequired[list[str] | None]
    fields: NotRequired[list[Field] | None]
    filledIn: NotRequired[bool]
    frozen: NotRequired[dict[str, Any]]
    instructions: str
    lasts: NotRequired[str]
    notBy: NotRequired[list[str] | None]
    quorum: NotRequired[int]
    requester: NotRequired[str]
    seq: int
    state: str
    timeoutTo: NotRequired[str]
    title: NotRequired[str]
    transitions: list[Transition] | None


class GraphState(TypedDict):
    delegates: NotRequired[list[str]]
    """The workflows that it grants as tools."""
    facts: NotRequired[list[str]]
    """The facts that its own tools set."""
    hooks: NotRequired[int]
    inherited: NotRequired[list[str]]
    """The other tools that it has, which the workflow grants to every state."""
    instructions: NotRequired[str]
    onError: NotRequired[str]
    position: NotRequired[list[float]]
    """Where it was dragged to, from metadata.positions."""
    quorum: NotRequired[int]
    script: NotRequired[str]
    slug: str
    summary: NotRequired[str]
    timeout: NotRequired[GraphTimeout]
    title: NotRequired[str]
    toolRules: NotRequired[list[GraphToolRule]]
    tools: NotRequired[list[str]]
    """Those that the state itself grants."""
    transitions: list[GraphEdge]
    type: Literal['agent', 'human', 'grader', 'code']


class InvariantFinding(TypedDict):
    counterexample: NotRequired[Path]
    holds: bool
    inherited: NotRequired[bool]
    note: NotRequired[str]
    reason: NotRequired[str]
    rule: Invariant
    status: Literal['proved', 'enforced', 'broken']
    text: str


class Kit(TypedDict):
    createdAt: str
    hasEmbedding: bool
    """Whether it names an embedding model."""
    id: str
    inMachines: dict[str, bool]
    """Whether machines get a variable, for each that serves or has served an MCP header. They get every other."""
    links: list[LinkedEnvironment]
    """A change reaches their sessions at the next turn."""
    name: str
    project: str
    """Its slug."""
    revision: int
    """In quotes it is the ETag."""
    sandbox: NotRequired[Sandbox]
    signIns: NotRequired[dict[str, SignInState]]
    """By name, for the servers that a person signs in."""
    slug: str
    tools: Tools
    updatedAt: str
    variables: dict[str, str]
    """Every value is masked."""


class Outcome(TypedDict):
    auditTrail: list[Step] | None
    delegation: NotRequired[Delegation]
    exit: NotRequired[Exit]
    invocation: str
    kind: str
    messages: list[Message] | None
    otherDecisions: NotRequired[list[Decision] | None]
    parkedChannel: NotRequired[Literal['decision', 'input']]
    pending: NotRequired[Any]
    """The decision or the wait."""
    rejected: NotRequired[str]
    reply: str
    sessionId: str
    state: str
    status: str
    timedOut: NotRequired[bool]
    unknownEffects: NotRequired[list[ActingCall] | None]
    usage: NotRequired[Usage]
    variables: dict[str, Variable]
    voting: NotRequired[Voting]
    """Where a pending decision with a quorum or a notBy stands now. A tenant sees none."""


class PageKit(TypedDict):
    items: list[Kit]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class Proof(TypedDict):
    diagnostics: NotRequired[list[Diagnostic] | None]
    holds: bool
    invariants: list[InvariantFinding]
    workflow: str


class Rehearsed(TypedDict):
    differs: list[Literal['path', 'outcome', 'calls', 'returns']]
    divergences: list[str]
    """Where the record had no answer for the candidate."""
    new: Side
    old: Side
    sessionId: str
    workflow: str


class Review(TypedDict):
    approvals: list[Signature]
    authors: list[str]
    """Each one's work needs another's approval."""
    blocked: bool
    """The gate is enforced, and it neither passes nor is overridden, or is outdated."""
    cases: list[EvaluationDetail]
    changes: list[Change]
    checks: list[CheckResult]
    commit: NotRequired[str]
    """Set once it is stored. The environment's files can be read at it."""
    createdAt: NotRequired[str]
    diagnostics: list[Diagnostic]
    environment: str
    """The one that it would go into."""
    gate: Gate
    id: str
    """It changes with any edit, which voids the results and the approvals."""
    outdated: NotRequired[str]
    """How its source has changed since. It then does not pass, and takes no signature."""
    override: NotRequired[Signature]
    passes: bool
    """It is not outdated, and every required check has passed or has nothing to check."""
    permissions: PermissionDiff
    proofs: list[Proof]
    rehearsal: list[Rehearsed]
    source: NotRequired[str]
    """The environment, the branch or the kit that it comes from."""
    way: Literal[
        'publish',
        'promote',
        'push',
        'branch',
        'kit',
        'descendant',
        'kit-edit',
        'terminal',
        'parent',
    ]


class SessionDetail(TypedDict):
    about: NotRequired[str]
    """Its title. In a list, it is otherwise the start of its first input."""
    auditTrail: list[Step]
    children: NotRequired[Children]
    classification: str
    commit: NotRequired[str]
    """The version that a production session executes."""
    costUsd: NotRequired[float]
    """With its sub-workflows and the sessions that it has started."""
    createdAt: str
    decision: NotRequired[Decision]
    durationMs: NotRequired[int]
    """In a list: how long it has worked, without its waits."""
    evidence: NotRequired[list[Evidence] | None]
    """The pending decision's. A child has none, and a tenant sees none."""
    exit: NotRequired[Exit]
    facts: NotRequired[list[Fact] | None]
    feedback: NotRequired[list[Feedback] | None]
    """A child has none, and a tenant sees only their own."""
    hasStarted: NotRequired[bool]
    """It has started sessions. List them with startedBy."""
    mayDecide: bool
    """A decision is pending, you have the role for it and are among its approvers, and its notBy does not bar you."""
    messages: list[Message]
    mode: Literal['testing', 'production']
    otherDecisions: NotRequired[list[Decision] | None]
    outcome: Literal[
        'running', 'waiting', 'completed', 'rejected', 'failed', 'cancelled'
    ]
    """Unlike status, it tells a cancel from a failure."""
    parentSessionId: NotRequired[str]
    postponed: NotRequired[str]
    """Why the session waits for a model or a tool server. It is tried again for 24 hours."""
    postponedAt: NotRequired[str]
    """When it began to wait."""
    queued: int
    """The firings that are not yet settled, the running one included."""
    receipts: NotRequired[list[Attestation] | None]
    """In order. A child has none, and a tenant sees none."""
    rejected: NotRequired[str]
    replay: NotRequired[Replay]
    """Set if it repeats another session."""
    resumable: NotRequired[bool]
    resumeAt: NotRequired[str]
    sessionId: str
    specHash: NotRequired[str]
    startedBy: NotRequired[StartedBy]
    state: NotRequired[str]
    status: str
    tenantId: NotRequired[str]
    trigger: NotRequired[str]
    """In a list: the one that opened it."""
    unknownEffects: NotRequired[list[ActingCall] | None]
    updatedAt: str
    usage: NotRequired[Usage]
    variables: NotRequired[dict[str, Variable]]
    voting: NotRequired[Voting]
    """Where the pending decision stands. A child has none, and a tenant sees none."""
    waitReason: NotRequired[str]
    workflow: NotRequired[str]
    workflowState: NotRequired[str]


class SessionSummary(TypedDict):
    about: NotRequired[str]
    """Its title. In a list, it is otherwise the start of its first input."""
    children: NotRequired[Children]
    classification: str
    commit: NotRequired[str]
    """The version that a production session executes."""
    costUsd: NotRequired[float]
    """With its sub-workflows and the sessions that it has started."""
    createdAt: str
    decision: NotRequired[Decision]
    durationMs: NotRequired[int]
    """In a list: how long it has worked, without its waits."""
    exit: NotRequired[Exit]
    facts: NotRequired[list[Fact] | None]
    mayDecide: bool
    """A decision is pending, you have the role for it and are among its approvers, and its notBy does not bar you."""
    mode: Literal['testing', 'production']
    otherDecisions: NotRequired[list[Decision] | None]
    outcome: Literal[
        'running', 'waiting', 'completed', 'rejected', 'failed', 'cancelled'
    ]
    """Unlike status, it tells a cancel from a failure."""
    parentSessionId: NotRequired[str]
    postponed: NotRequired[str]
    """Why the session waits for a model or a tool server. It is tried again for 24 hours."""
    postponedAt: NotRequired[str]
    """When it began to wait."""
    queued: int
    """The firings that are not yet settled, the running one included."""
    rejected: NotRequired[str]
    resumable: NotRequired[bool]
    resumeAt: NotRequired[str]
    sessionId: str
    specHash: NotRequired[str]
    startedBy: NotRequired[StartedBy]
    state: NotRequired[str]
    status: str
    tenantId: NotRequired[str]
    trigger: NotRequired[str]
    """In a list: the one that opened it."""
    unknownEffects: NotRequired[list[ActingCall] | None]
    updatedAt: str
    usage: NotRequired[Usage]
    variables: NotRequired[dict[str, Variable]]
    waitReason: NotRequired[str]
    workflow: NotRequired[str]
    workflowState: NotRequired[str]


class Waiting(TypedDict):
    agent: str
    """Its slug."""
    agentName: str
    decision: Decision
    environment: str
    evidence: list[Evidence]
    mode: Literal['testing', 'production']
    sessionId: str
    tenantId: NotRequired[str]
    title: NotRequired[str]
    """The session's."""
    voting: Voting
    workflow: str


class Conversation(TypedDict):
    about: NotRequired[str]
    """Its title. In a list, it is otherwise the start of its first input."""
    children: NotRequired[Children]
    classification: str
    commit: NotRequired[str]
    """The version that a production session executes."""
    costUsd: NotRequired[float]
    """With its sub-workflows and the sessions that it has started."""
    createdAt: str
    decision: NotRequired[Decision]
    durationMs: NotRequired[int]
    """In a list: how long it has worked, without its waits."""
    exit: NotRequired[Exit]
    facts: NotRequired[list[Fact] | None]
    mayDecide: bool
    """A decision is pending, you have the role for it and are among its approvers, and its notBy does not bar you."""
    mode: Literal['testing', 'production']
    opening: str
    """The first line of its first message, up to 120 characters."""
    otherDecisions: NotRequired[list[Decision] | None]
    outcome: Literal[
        'running', 'waiting', 'completed', 'rejected', 'failed', 'cancelled'
    ]
    """Unlike status, it tells a cancel from a failure."""
    parentSessionId: NotRequired[str]
    postponed: NotRequired[str]
    """Why the session waits for a model or a tool server. It is tried again for 24 hours."""
    postponedAt: NotRequired[str]
    """When it began to wait."""
    queued: int
    """The firings that are not yet settled, the running one included."""
    rejected: NotRequired[str]
    resumable: NotRequired[bool]
    resumeAt: NotRequired[str]
    sessionId: str
    specHash: NotRequired[str]
    startedBy: NotRequired[StartedBy]
    state: NotRequired[str]
    status: str
    tenantId: NotRequired[str]
    threadId: str
    trigger: NotRequired[str]
    """In a list: the one that opened it."""
    unknownEffects: NotRequired[list[ActingCall] | None]
    updatedAt: str
    usage: NotRequired[Usage]
    variables: NotRequired[dict[str, Variable]]
    waitReason: NotRequired[str]
    workflow: NotRequired[str]
    workflowState: NotRequired[str]


class Graph(TypedDict):
    disabled: NotRequired[bool]
    facts: NotRequired[list[GraphFact]]
    invariants: NotRequired[list[str]]
    """Each rule of invariants.yaml, in words."""
    states: list[GraphState]
    title: NotRequired[str]
    toolRules: NotRequired[list[GraphToolRule]]
    """Those that hold in every state."""
    triggers: list[GraphTrigger]


class PageConversation(TypedDict):
    items: list[Conversation]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageSessionSummary(TypedDict):
    items: list[SessionSummary]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


class PageWaiting(TypedDict):
    items: list[Waiting]
    next: NotRequired[str]
    """Pass it as cursor for the next page. The last page has none."""


Preview = TypedDict(
    'Preview',
    {
        'blockers': list[Notice],
        'breaks': list[Diagnostic],
        'changes': list[Change],
        'connections': list[ConnectionFate],
        'from': str,
        'missingCredentials': list[str],
        'missingMountConnections': list[MountConnection],
        'missingStorage': list[str],
        'onto': str,
        'parent': str,
        'review': Review,
        'warnings': list[Notice],
    },
)


class WorkflowDetail(TypedDict):
    diagnostics: list[Diagnostic]
    graph: NotRequired[Graph]
    """Absent if workflow.yaml is not YAML. It leaves out what is malformed."""
    slug: str
    valid: bool
