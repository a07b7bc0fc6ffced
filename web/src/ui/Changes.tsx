import { ChevronRight } from 'lucide-react'
import { useState } from 'react'
import type { Schemas } from '../api/client'
import { Button } from './Button'
import styles from './Changes.module.css'
import { capitalize, count } from './format'
import { Badge } from './States'

const tones = { added: 'success', modified: 'warning', deleted: 'danger' } as const
const withoutDiff = { binary: 'This file is not text.', large: 'This file is too large to compare.' }
const linesAtOnce = 1000
const filesAtOnce = 200

interface Line {
  mark: string
  text: string
  before?: number
  after?: number
}

function linesOf(diff: string) {
  const lines: Line[] = []
  let [before, after] = [0, 0]
  for (const line of diff.split('\n')) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line)
    const mark = line.charAt(0)
    if (hunk) {
      ;[before, after] = [Number(hunk[1]), Number(hunk[2])]
      lines.push({ mark, text: line })
    } else if (lines.length > 0 && /[-+ ]/.test(mark)) {
      lines.push({ mark, text: line.slice(1), before: mark === '+' ? undefined : before++, after: mark === '-' ? undefined : after++ })
    }
  }
  return lines
}

function Diff({ lines }: { lines: Line[] }) {
  const [limit, setLimit] = useState(linesAtOnce)
  return (
    <div className={styles.diff}>
      {lines.slice(0, limit).map(({ mark, text, before, after }, i) => (
        <div key={i} data-mark={mark}>
          <span>{before}</span>
          <span>{after}</span>
          <span>{mark !== '@' && mark}</span>
          <code>{text}</code>
        </div>
      ))}
      {lines.length > limit && (
        <Button variant="ghost" onClick={() => setLimit(limit + linesAtOnce)}>
          Show more lines
        </Button>
      )}
    </div>
  )
}

function File({ change: { path, change, diff, noDiff }, startOpen }: { change: Schemas['Change']; startOpen: boolean }) {
  const [open, setOpen] = useState(startOpen)
  const lines = linesOf(diff ?? '')
  const marked = (mark: string) => lines.filter((line) => line.mark === mark).length
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <ChevronRight />
        <code>{path}</code>
        {marked('+') > 0 && <span className={styles.added}>+{marked('+')}</span>}
        {marked('-') > 0 && <span className={styles.removed}>−{marked('-')}</span>}
        <Badge tone={tones[change]}>{capitalize(change)}</Badge>
      </summary>
      {open && (lines.length > 0 ? <Diff lines={lines} /> : <p>{noDiff ? withoutDiff[noDiff] : 'No line differs.'}</p>)}
    </details>
  )
}

/** Changed files, each of which opens to its diff. */
export function Changes({ changes, open = changes.length <= 3 }: { changes: Schemas['Change'][]; open?: boolean }) {
  const [limit, setLimit] = useState(filesAtOnce)
  return (
    <div className={styles.changes}>
      {changes.slice(0, limit).map((change) => (
        <File key={change.path} change={change} startOpen={open && !change.noDiff} />
      ))}
      {changes.length > limit && (
        <Button variant="ghost" onClick={() => setLimit(limit + filesAtOnce)}>
          Show more of {count(changes.length, 'file')}
        </Button>
      )}
    </div>
  )
}
