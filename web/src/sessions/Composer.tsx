import { ArrowUp, Paperclip, Square, X } from 'lucide-react'
import type { KeyboardEvent, Ref } from 'react'
import { FileButton, formatBytes, IconButton, Notice } from '../ui'
import styles from './Composer.module.css'
import { isBlank, type Outbox } from './useOutbox'

interface Props {
  outbox: Outbox
  placeholder: string
  /** It takes files. */
  attach?: boolean
  onStop?: () => void
  ref?: Ref<HTMLTextAreaElement>
}

/** Enter sends, and Shift+Enter breaks the line. Files can be picked, pasted or dropped. */
export function Composer({ outbox: { draft, setDraft, send, sending, working, failure }, placeholder, attach, onStop, ref }: Props) {
  const ready = !isBlank(draft) && !sending && !working && (attach === true || draft.files.length === 0)
  const add = (files: File[]) => setDraft({ ...draft, files: [...draft.files, ...files] })
  const take = (event: { preventDefault: () => void }, { files }: DataTransfer) => {
    if (!attach || sending || files.length === 0) return
    event.preventDefault()
    add([...files])
  }
  const onKeyDown = (event: KeyboardEvent) => {
    // On a touch screen Enter is the only way to a new line.
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing || matchMedia('(pointer: coarse)').matches) return
    event.preventDefault()
    if (ready) send()
  }
  return (
    <div className={styles.composer}>
      {failure && (
        <Notice tone="danger" title="Your message was not sent, and is kept below">
          {failure}
        </Notice>
      )}
      <div className={styles.box}>
        {draft.files.length > 0 && (
          <ul aria-label="Files to send">
            {draft.files.map((file, i) => (
              <li key={i}>
                <span className="truncate">{file.name}</span>
                <small>{attach ? formatBytes(file.size) : 'Cannot be sent now'}</small>
                <IconButton
                  size="small"
                  icon={X}
                  label={`Remove ${file.name}`}
                  disabled={sending}
                  onClick={() => setDraft({ ...draft, files: draft.files.toSpliced(i, 1) })}
                />
              </li>
            ))}
          </ul>
        )}
        {attach && (
          <FileButton
            variant="ghost"
            className={styles.round}
            icon={Paperclip}
            aria-label="Attach files"
            title="Attach files"
            multiple
            disabled={sending}
            onPick={add}
          />
        )}
        <textarea
          ref={ref}
          rows={1}
          aria-label="Message"
          placeholder={placeholder}
          value={draft.text}
          readOnly={sending}
          onChange={({ target }) => setDraft({ ...draft, text: target.value })}
          onKeyDown={onKeyDown}
          onPaste={(event) => !event.clipboardData.getData('text/plain') && take(event, event.clipboardData)}
          onDrop={(event) => take(event, event.dataTransfer)}
        />
        {working && onStop ? (
          <IconButton variant="secondary" className={styles.round} icon={Square} label="Stop" onClick={onStop} />
        ) : (
          <IconButton
            variant="primary"
            className={styles.round}
            icon={ArrowUp}
            label="Send"
            busy={sending}
            disabled={!ready && !sending}
            onClick={send}
          />
        )}
      </div>
    </div>
  )
}
