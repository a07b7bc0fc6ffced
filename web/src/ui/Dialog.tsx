import { clsx } from 'clsx'
import { X } from 'lucide-react'
import { useId, useLayoutEffect, useRef, useState, type ReactNode } from 'react'
import { createPortal } from 'react-dom'
import { useAction } from '../api/queries'
import { Button, IconButton } from './Button'
import styles from './Dialog.module.css'
import { TextField } from './Field'
import { ErrorNotice } from './States'
import { createStore } from './store'

interface DialogProps {
  title: string
  description?: ReactNode
  size?: 'medium' | 'large'
  onClose: () => void
  footer?: ReactNode
  children?: ReactNode
}

/** A modal dialog, open for as long as it is rendered. Its first field takes the focus. */
export function Dialog({ title, description, size, onClose, footer, children }: DialogProps) {
  const id = useId()
  const ref = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const dialog = ref.current
    dialog?.showModal()
    dialog?.querySelector<HTMLElement>(':is(input, select, textarea):enabled:not([readonly])')?.focus()
    return () => dialog?.close()
  }, [])
  return createPortal(
    <dialog
      ref={ref}
      className={clsx(styles.dialog, size && styles[size])}
      aria-labelledby={id}
      onClose={(event) => {
        if (event.target === ref.current && !ref.current.open) onClose()
      }}
    >
      <div className={styles.heading}>
        <h2 id={id}>{title}</h2>
        {description && <p>{description}</p>}
      </div>
      {children && <div className={styles.body}>{children}</div>}
      {footer && <div className={styles.footer}>{footer}</div>}
      <IconButton className={styles.close} size="small" icon={X} label="Close" onClick={onClose} />
    </dialog>,
    document.body,
  )
}

interface FormDialogProps extends Omit<DialogProps, 'footer'> {
  /** The button's text. */
  submit: string
  /** If it throws, the dialog stays open with the reason and what was typed. If it renders another, onClose is not called. */
  onSubmit: () => Promise<unknown>
  done?: string
  danger?: boolean
  disabled?: boolean
}

export function FormDialog({ submit, onSubmit, done, danger, disabled, children, ...dialog }: FormDialogProps) {
  const id = useId()
  const action = useAction(onSubmit, { done, inline: true })
  const footer = (
    <>
      {action.error && (
        <div className={styles.error}>
          <ErrorNotice error={action.error} />
        </div>
      )}
      <Button onClick={dialog.onClose}>Cancel</Button>
      <Button type="submit" form={id} variant={danger ? 'danger' : 'primary'} busy={action.isPending} disabled={disabled}>
        {submit}
      </Button>
    </>
  )
  return (
    <Dialog {...dialog} footer={footer}>
      <form
        id={id}
        className={styles.form}
        onSubmit={(event) => {
          event.preventDefault()
          event.stopPropagation()
          action.mutate(undefined, { onSuccess: () => dialog.onClose() })
        }}
      >
        {children}
      </form>
    </Dialog>
  )
}

interface Question {
  title: string
  text?: ReactNode
  /** More than a paragraph can hold, such as a Notice. */
  detail?: ReactNode
  /** The button's text. */
  action: string
  danger?: boolean
  /** A name that must be typed first. */
  typed?: string
  /** What to do on yes. If it throws, the dialog stays open with the reason. */
  run?: () => Promise<unknown>
  done?: string
}

const asked = createStore<(Question & { answer: (yes: boolean) => void }) | null>(null)

/** Asks before something that is hard to undo. */
export const confirm = (question: Question) => new Promise<boolean>((answer) => asked.set({ ...question, answer }))

export function Confirmations() {
  const question = asked.use()
  const [typed, setTyped] = useState('')
  if (!question) return null
  const close = (yes: boolean) => {
    if (asked.get() === question) asked.set(null)
    setTyped('')
    question.answer(yes)
  }
  return (
    <FormDialog
      key={question.title}
      title={question.title}
      description={question.text}
      submit={question.action}
      danger={question.danger}
      done={question.done}
      disabled={question.typed !== undefined && typed.trim() !== question.typed}
      onClose={() => close(false)}
      onSubmit={async () => {
        await question.run?.()
        close(true)
      }}
    >
      {question.detail}
      {question.typed && <TextField label={`Type ${question.typed} to confirm`} value={typed} onChange={setTyped} />}
    </FormDialog>
  )
}
