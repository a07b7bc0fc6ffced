import { useState } from 'react'
import { hasStatus } from '../../api'
import { Button, Dialog, Notice } from '../../ui'
import type { Workflow } from '../useWorkflow'
import type { Buffer } from './buffers'
import { merge } from './merge'
import styles from './source.module.css'
import { plain } from './text'

/** Says why edits are not saved, and has the user choose where two people changed the same lines. */
export function Conflicts({ workflow: { open, folder, buffers, save, unsaved } }: { workflow: Workflow }) {
  const [comparing, setComparing] = useState(false)
  const [path, buffer] = [...open].find(([, { conflict }]) => conflict) ?? []
  if (!path || !buffer) {
    if (!save.error || unsaved.length === 0) return null
    const merged = hasStatus(save.error, 412)
    return (
      <div className={styles.banner}>
        <Notice tone={merged ? 'warning' : 'danger'} title="Not saved">
          {merged
            ? 'Someone else saved first. Their changes are merged with yours: look them over, and save again.'
            : `${save.error.message} Your edits are still here.`}
        </Notice>
      </div>
    )
  }
  const name = path.slice(folder.length)
  const choose = (side: 'mine' | 'theirs') => {
    buffers.resolve(path, side)
    save.reset()
    setComparing(false)
  }
  const choices = (
    <>
      <Button onClick={() => choose('theirs')}>Take theirs</Button>
      <Button variant="primary" onClick={() => choose('mine')}>
        Keep mine
      </Button>
    </>
  )
  return (
    <div className={styles.banner}>
      <Notice tone="danger" title={`Conflict in ${name}`} action={<Button onClick={() => setComparing(true)}>Compare</Button>}>
        {buffer.conflict?.stored ? 'The same lines were changed in the draft' : 'It was deleted from the draft'} while you were editing.
        Nothing has been overwritten.
      </Notice>
      {comparing && (
        <Dialog
          title={`Conflict in ${name}`}
          description="You both changed these lines, so choose whose to keep. All other changes are merged."
          size="large"
          footer={choices}
          onClose={() => setComparing(false)}
        >
          <Clashes buffer={buffer} />
        </Dialog>
      )}
    </div>
  )
}

function Clashes({ buffer: { base, text, conflict } }: { buffer: Buffer }) {
  const raw = conflict?.stored?.raw
  const clashes = raw === undefined ? [{ mine: text, theirs: '' }] : merge(plain(base?.raw), text, plain(raw)).clashes
  return (
    <table className={styles.clashes}>
      <thead>
        <tr>
          <th>Theirs, in the draft</th>
          <th>Mine, unsaved</th>
        </tr>
      </thead>
      <tbody>
        {clashes.map(({ theirs, mine }, i) => (
          <tr key={i}>
            <td>{theirs || <em>Deleted</em>}</td>
            <td>{mine || <em>Deleted</em>}</td>
          </tr>
        ))}
      </tbody>
    </table>
  )
}
