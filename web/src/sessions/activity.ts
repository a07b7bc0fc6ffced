import type { DraftChange } from './DraftChanges'
import type { SessionEvent } from './events'
import type { Call, Row } from './rows'
import type { Progress } from './Working'

/** What a session's events tell beyond its stored messages. */
export interface Activity {
  /** Rows, by what they follow: a message's or a call's id, or "user 2" for the second message from a person. */
  after: Map<string, Row[]>
  calls: Map<string, Pick<Call, 'durationMs' | 'child'> & { args?: unknown }>
  /** What the agent said in the newest turn, by message. It is ahead of the stored transcript. */
  texts: Map<string, string>
  children: { id: string; workflow: string }[]
  /** Why the newest firing was not carried out. */
  refusal?: string
  /** When something was said, and by whom, under the same keys as `after`. */
  stamps: Map<string, { at?: number; by?: string }>
  progress: Progress
  /** Set while a question that was asked before a decision has no answer. It then has the reason, if one is known. */
  unanswered?: { reason?: string }
  /** What the design agent has changed in this turn, by path. */
  changes: Map<string, DraftChange>
  anchor: string
  users: number
  decisions: number
  seen: number
}

export const noActivity: Activity = {
  after: new Map(),
  calls: new Map(),
  texts: new Map(),
  children: [],
  stamps: new Map(),
  progress: {},
  changes: new Map(),
  anchor: '',
  users: 0,
  decisions: 0,
  seen: 0,
}

export const rootOf = (id: string) => id.replace(/~.*/s, '')

/** Takes in the events of one session. A stream has its root's and all the children's. */
export function advance(before: Activity, events: SessionEvent[], id: string): Activity {
  const now = {
    ...before,
    after: new Map(before.after),
    calls: new Map(before.calls),
    texts: new Map(before.texts),
    stamps: new Map(before.stamps),
  }
  for (const event of events) {
    if (event.sessionId === id) apply(now, event, id)
  }
  return now
}

function apply(a: Activity, event: SessionEvent, id: string) {
  const { callId = '', messageId = '', text = '', tool = '', args, origin, reason, durationMs } = event
  const key = `event ${a.seen++}`
  const add = (row: Row) => a.after.set(a.anchor, [...(a.after.get(a.anchor) ?? []), row])
  if (!event.type.startsWith('agent-text-d')) {
    a.progress = { since: event.ts, heldUp: event.type === 'warning' && event.scope === 'server' ? event.message : undefined }
  }
  if (event.type === 'park-message' || event.type === 'decided') a.unanswered = event.direction === 'inbound' ? {} : undefined
  switch (event.type) {
    case 'advance':
    case 'park-message':
      if (id !== rootOf(id) && event.from) break // a child starts without a message
      if (event.from !== '__start__' && event.direction !== 'inbound') break
      a.anchor = `user ${++a.users}`
      a.stamps.set(a.anchor, { at: event.ts, by: event.actor })
      a.texts.clear()
      break
    case 'decided':
      if (callId) break
      a.anchor = `decision ${++a.decisions}`
      a.stamps.set(a.anchor, { at: event.ts })
      break
    case 'agent-text-delta':
      a.texts.set(messageId, (a.texts.get(messageId) ?? '') + text)
      break
    case 'agent-text-discarded':
      a.texts.delete(messageId)
      break
    case 'agent-text':
      if (event.partial) {
        a.texts.delete(messageId)
        add({ kind: 'agent', key, text, partial: true })
      } else if (!callId) {
        a.texts.set(messageId, text)
        a.anchor = messageId
        a.stamps.set(messageId, { at: event.ts })
      }
      break
    case 'tool-called':
    case 'tool-blocked':
      if (!origin) {
        a.anchor = callId
        // Unlike the message's, these have the values of variables in place.
        if (args) a.calls.set(callId, { args })
      } else if (event.type === 'tool-blocked') add({ kind: 'call', key, tool, args, origin, status: 'rejected', result: reason })
      else add({ kind: 'call', key, tool, args, origin, status: 'pending' })
      break
    case 'tool-result':
      if (origin) settleScripted(a, event)
      else a.calls.set(callId, { ...a.calls.get(callId), durationMs })
      break
    case 'sub-workflow-start': {
      const child = `${rootOf(id)}~${event.dispatchId ?? ''}`
      a.calls.set(callId, { ...a.calls.get(callId), child })
      if (!a.children.some((known) => known.id === child)) a.children = [...a.children, { id: child, workflow: event.workflow ?? '' }]
      break
    }
    case 'hook-verdict':
      add({ kind: 'hook', key, label: checkName(event), verdict: event.verdict ?? 'ok', reason })
      break
    case 'hook-output':
    case 'code-output':
      add({ kind: 'note', key, note: 'output', text: event.line ?? '' })
      break
    case 'warning':
      add({ kind: 'note', key, note: 'warning', text: event.message ?? '' })
      a.unanswered &&= { reason: event.message }
      break
    case 'draft-changed': {
      const change = event as unknown as DraftChange
      a.changes = new Map(a.changes).set(change.path, change)
      break
    }
    case 'firing-settled': {
      a.refusal = event.refusal
      const changes = [...a.changes.values()].filter(({ before, hash, diff }) => diff || (before === undefined) !== (hash === undefined))
      if (changes.length > 0) add({ kind: 'changes', key, changes })
      a.changes = new Map()
    }
  }
}

/** The label of a rubric is rubric#0, for the first. That of a script is its path. */
function checkName({ phase, label = '' }: SessionEvent) {
  const check = /^rubric#\d+$/.test(label) ? 'a model’s review' : label
  return `by ${check}, ${phase === 'before' ? 'before entering the state' : 'before leaving the state'}`
}

/** A script's call is in no message, so its row is made of its two events. */
function settleScripted(a: Activity, { tool, status, output, durationMs }: SessionEvent) {
  const rows = a.after.get(a.anchor) ?? []
  const open = rows.find((row) => row.kind === 'call' && row.status === 'pending' && row.tool === tool)
  const ended = { status: status === 'ok' ? 'completed' : 'failed', result: output, durationMs } as const
  a.after.set(
    a.anchor,
    rows.map((row) => (row === open ? { ...row, ...ended } : row)),
  )
}
