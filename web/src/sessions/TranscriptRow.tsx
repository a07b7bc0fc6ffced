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
import { memo } from 'react'
import { Link } from 'react-router'
import { useEnvironment } from '../api'
import { Badge, formatNumber, Spinner } from '../ui'
import { Markdown } from '../ui/Markdown'
import { withoutMentions } from './attachments'
import { sessionAt } from './fire'
import type { Call, Row } from './rows'
import styles from './Transcript.module.css'
import { Value } from './Value'

interface Props<T = Row> {
  row: T & { key: string }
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

export const TranscriptRow = memo(function TranscriptRow({ row, ...rest }: Props) {
  switch (row.kind) {
    case 'user':
      return <UserMessage message={row.text} pending={row.pending} />
    case 'agent':
      return (
        <div className={styles.agent}>
          <span className="visually-hidden">The agent: </span>
          <Markdown>{row.text}</Markdown>
          {row.partial && <Badge>Cut off</Badge>}
        </div>
      )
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
            <strong>{{ ok: 'Check passed', correct: 'Sent back' }[row.verdict] ?? 'Vetoed'}</strong> <code>{row.label}</code>
            {row.reason !== 'ok' && <span>{row.reason}</span>}
          </p>
        </div>
      )
    case 'note': {
      const Icon = noteIcons[row.note] ?? Info
      return (
        <div className={styles.note} data-note={row.note}>
          <Icon />
          <p>{row.text.replace(`[${row.note}] `, '')}</p>
        </div>
      )
    }
  }
})

function UserMessage({ message, pending }: { message: string; pending?: boolean }) {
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
    </div>
  )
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
          <code>{row.tool}</code>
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
