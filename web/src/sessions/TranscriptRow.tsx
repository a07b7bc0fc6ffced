import {
  Ban,
  Check,
  ChevronRight,
  CircleDashed,
  CircleX,
  Info,
  Paperclip,
  ShieldAlert,
  ShieldCheck,
  Terminal,
  TriangleAlert,
  UserCheck,
  Zap,
  type LucideIcon,
} from 'lucide-react'
import { memo, type ReactNode } from 'react'
import { Link } from 'react-router'
import { useEnvironment } from '../api'
import { Badge, formatNumber, Spinner } from '../ui'
import { Markdown } from '../ui/Markdown'
import { withoutMentions } from './attachments'
import { DraftChanges } from './DraftChanges'
import { sessionAt } from './fire'
import type { Call, Row } from './rows'
import styles from './Transcript.module.css'
import { Value } from './Value'

interface Props<T = Row> {
  row: T & { key: string }
  /** The address of the session's files, where the agent's links to them lead. */
  filesAt?: string
  running: boolean
  open: boolean
  onToggle: (key: string) => void
}

const noteIcons: Partial<Record<string, LucideIcon>> = {
  decision: UserCheck,
  event: Zap,
  error: CircleX,
  warning: TriangleAlert,
  output: Terminal,
}

export const TranscriptRow = memo(function TranscriptRow({ row, filesAt, ...rest }: Props) {
  switch (row.kind) {
    case 'user':
      return <UserMessage message={row.text} pending={row.pending} stamp={<Stamp at={row.at} by={row.by} />} />
    case 'agent':
      return (
        <div className={styles.agent}>
          <span className="visually-hidden">The agent: </span>
          <Markdown filesAt={filesAt}>{row.text}</Markdown>
          {row.partial && <Badge>Cut off</Badge>}
          <Stamp at={row.at} />
        </div>
      )
    case 'changes':
      return <DraftChanges changes={row.changes} />
    case 'state':
      return (
        <div className={styles.state}>
          <span className="visually-hidden">In the state </span>
          <code>{row.state}</code>
        </div>
      )
    case 'call':
      return <ToolCall row={row} {...rest} />
    case 'hook':
      return (
        <div className={styles.note} data-note={row.verdict === 'ok' ? 'passed' : 'warning'}>
          {row.verdict === 'ok' ? <ShieldCheck /> : <ShieldAlert />}
          <p>
            <strong>{{ ok: 'Check passed', correct: 'Sent back' }[row.verdict] ?? 'Vetoed'}</strong> {row.label}
            {row.reason !== 'ok' && <span>{row.reason}</span>}
          </p>
        </div>
      )
    case 'note': {
      const Icon = noteIcons[row.note] ?? Info
      return (
        <div className={styles.note} data-note={row.note}>
          <Icon />
          <p>
            {row.text.replace(`[${row.note}] `, '')}
            <Stamp at={row.at} />
          </p>
        </div>
      )
    }
  }
})

const clock = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' })

function Stamp({ at, by }: { at?: number; by?: string }) {
  if (!at) return null
  return <small className={styles.stamp}>{[by, clock.format(at)].filter(Boolean).join(' · ')}</small>
}

function UserMessage({ message, pending, stamp }: { message: string; pending?: boolean; stamp: ReactNode }) {
  const { text, files } = withoutMentions(message)
  return (
    <div className={styles.user} data-pending={pending}>
      <span className="visually-hidden">A person: </span>
      {text && <p>{text}</p>}
      {files.map((name, i) => (
        <span key={i} className={styles.file}>
          <Paperclip />
          <span className="truncate">{name}</span>
        </span>
      ))}
      {stamp}
    </div>
  )
}

const controlNames: Partial<Record<string, string>> = {
  archmax_advance: 'Move to',
  archmax_set_variables: 'Set',
  archmax_get_variables: 'Look up the variables',
  archmax_get_history: 'Read the history',
  archmax_add_message: 'Add a message',
  archmax_wait: 'Wait',
  archmax_raise: 'Give up',
  archmax_reset: 'Start over',
  archmax_eval: 'Run code',
  archmax_run: 'Run the script',
}

/** archmax's own tools are named by what they do. Other tools keep the names that the workflow knows them by. */
function ToolName({ tool }: { tool: string }) {
  const [, how, workflow] = /^archmax_(workflow|start)_(.+)$/.exec(tool) ?? []
  const name = workflow ? `${how === 'start' ? 'Start' : 'Run'} the workflow ${workflow}` : controlNames[tool]
  return name ? <strong title={tool}>{name}</strong> : <code>{tool}</code>
}

/** The arguments that best say what a call is about. */
function gist(args: unknown) {
  const given = (args ?? {}) as Record<string, unknown>
  if (given.variables && typeof given.variables === 'object') return Object.keys(given.variables).join(', ')
  const telling = given.to ? [given.to, given.reason] : [given.file_path ?? given.path ?? given.reason ?? Object.values(given)[0]]
  return telling
    .filter((value) => typeof value === 'string')
    .join(' · ')
    .slice(0, 200)
}

const formatDuration = (ms: number) => (ms < 1000 ? `${ms} ms` : `${formatNumber(Math.round(ms / 100) / 10)} s`)
const callIcons = { completed: Check, failed: CircleX, rejected: Ban, pending: CircleDashed }

function ToolCall({ row, running, open, onToggle }: Props<Call>) {
  const { href } = useEnvironment()
  const { status, result } = row
  const Icon = status === 'pending' && running ? Spinner : callIcons[status]
  return (
    <div className={styles.call} data-status={status}>
      <div className={styles.line}>
        <button
          type="button"
          aria-expanded={open}
          onClick={({ currentTarget }) => {
            onToggle(row.key)
            requestAnimationFrame(() => currentTarget.closest('[data-status]')?.scrollIntoView({ block: 'nearest' }))
          }}
        >
          <Icon />
          <ToolName tool={row.tool} />
          <span className="truncate">{gist(row.args)}</span>
          {row.origin && <Badge>{row.origin === 'lifecycle' ? 'Hook' : 'Script'}</Badge>}
          {status === 'rejected' && <Badge tone="danger">Blocked</Badge>}
          {status === 'failed' && <Badge tone="danger">{row.tool === 'archmax_advance' ? 'Refused' : 'Failed'}</Badge>}
          {Boolean(row.durationMs) && <small>{formatDuration(row.durationMs ?? 0)}</small>}
          <ChevronRight />
        </button>
        {row.child && <Link to={sessionAt(href, row.child)}>Sub-workflow</Link>}
      </div>
      {status === 'rejected' && !open && <p className={styles.why}>{result?.replace(/^\[workflow] \w+: /, '')}</p>}
      {open && (
        <div className={styles.detail}>
          <Value label="Arguments" value={row.args} />
          {result !== undefined && <Value label="Result" value={result} />}
        </div>
      )}
    </div>
  )
}
