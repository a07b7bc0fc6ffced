import type { SessionEvent } from './events'
import type { Call, Row } from './rows'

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
  anchor: '',
  users: 0,
  decisions: 0,
  seen: 0,
}

export const rootOf = (id: string) => id.replace(/~.*/s, '')

/** Takes in the events of one session. A stream has its root's and all the children's. */
export function advance(before: Activity, events: SessionEvent[], id: string): Activity {
  const now = { ...before, after: new Map(before.after), calls: new Map(before.calls), texts: new Map(before.texts) }
  for (const event of events) {
    if (event.sessionId === id) apply(now, event, id)
  }
  return now
}

function apply(a: Activity, event: SessionEvent, id: string) {
  const { callId = '', messageId = '', text = '', tool = '', args, origin, reason, durationMs } = event
  const key = `event ${a.seen++}`
  const add = (row: Row) => a.after.set(a.anchor, [...(a.after.get(a.anchor) ?? []), row])
  switch (event.type) {
    case 'advance':
    case 'park-message':
      if (id !== rootOf(id) && event.from) break // a child starts without a message
      if (event.from !== '__start__' && event.direction !== 'inbound') break
      a.anchor = `user ${++a.users}`
      a.texts.clear()
      break
    case 'decided':
      if (!callId) a.anchor = `decision ${++a.decisions}`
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
      add({ kind: 'hook', key, label: `${event.phase ?? ''} · ${event.label ?? ''}`, verdict: event.verdict ?? 'ok', reason })
      break
    case 'hook-output':
    case 'code-output':
      add({ kind: 'note', key, note: 'output', text: event.line ?? '' })
      break
    case 'warning':
      add({ kind: 'note', key, note: 'warning', text: event.message ?? '' })
      break
    case 'firing-settled':
      a.refusal = event.refusal
  }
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
