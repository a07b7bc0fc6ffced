import type { Schemas } from '../api'
import type { Activity } from './activity'
import type { DraftChange } from './DraftChanges'

export interface Call {
  kind: 'call'
  tool: string
  args: unknown
  status: 'pending' | 'completed' | 'failed' | 'rejected'
  result?: string
  durationMs?: number
  /** Set when a script or a hook made the call. */
  origin?: string
  /** The session of the sub-workflow that it started. */
  child?: string
}

export type Row = { key: string; at?: number; by?: string } & (
  | Call
  | { kind: 'user'; text: string; pending?: boolean }
  | { kind: 'agent'; text: string; partial?: boolean }
  | { kind: 'changes'; changes: DraftChange[] }
  | { kind: 'state'; state: string }
  | { kind: 'hook'; label: string; verdict: string; reason?: string }
  | { kind: 'note'; note: string; text: string }
)

/** The transcript, with what only events tell put in its place, and the text that is still coming at the end. */
export function rowsOf({ messages, workflowState }: Schemas['SessionDetail'], activity: Activity): Row[] {
  // A call that waited for a person has a pending result, and then a note that answers it.
  const results = new Map(
    messages.filter(({ role, answers }) => answers ?? role === 'tool').map((result) => [result.answers ?? result.id, result]),
  )
  const rows: Row[] = []
  const [stored, counts] = [new Set<string | undefined>(), { user: 0, decision: 0 }]
  let state: string | undefined
  const enter = (next: string | undefined, key: string) => {
    if (next && next !== state) rows.push({ kind: 'state', key: `state ${key}`, state: (state = next) })
  }
  const addAfter = (anchor: string) => rows.push(...(activity.after.get(anchor) ?? []))

  addAfter('')
  for (const [i, { role, id = `${i}`, note = '', text, toolCalls, state: at }] of messages.entries()) {
    if (role === 'user' || note === 'decision') {
      const kind = role === 'user' ? role : 'decision'
      if (state && kind === 'user') enter(at, id)
      const anchor = `${kind} ${++counts[kind]}`
      const said = { key: id, text, ...activity.stamps.get(anchor) }
      rows.push(kind === 'user' ? { kind, ...said } : { kind: 'note', note, ...said })
      enter(at, id)
      addAfter(anchor)
    } else if (role === 'runtime' && note !== 'call') {
      rows.push({ kind: 'note', key: id, note, text })
    } else if (role === 'assistant') {
      enter(at, id)
      stored.add(id)
      if (text.trim()) rows.push({ kind: 'agent', key: id, text, ...activity.stamps.get(id) })
      addAfter(id)
      for (const call of toolCalls ?? []) {
        const result = results.get(call.id)
        const status = (result?.status ?? 'pending') as Call['status']
        rows.push({
          kind: 'call',
          key: call.id,
          tool: call.name,
          args: call.args,
          status,
          result: result?.text,
          ...activity.calls.get(call.id),
        })
        addAfter(call.id)
        if (result?.said) rows.push({ kind: 'agent', key: `said ${call.id}`, text: result.said })
      }
    }
  }
  enter(workflowState, 'now')
  for (const [key, text] of activity.texts) if (!stored.has(key)) rows.push({ kind: 'agent', key, text })
  return rows
}

const isControl = (tool: string) => tool.startsWith('archmax_') && !tool.startsWith('archmax_workflow_')

/** Whether someone who only talks to the agent would want to see it. */
export const isConversation = (row: Row) =>
  row.kind === 'user' ||
  row.kind === 'agent' ||
  row.kind === 'changes' ||
  (row.kind === 'call' && !row.origin && !isControl(row.tool)) ||
  (row.kind === 'note' && row.note === 'decision')
