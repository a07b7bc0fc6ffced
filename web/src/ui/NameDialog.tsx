import { useState, type ReactNode } from 'react'
import { FormDialog } from './Dialog'
import { TextField } from './Field'

interface Props {
  title: string
  description?: ReactNode
  submit: string
  label?: string
  hint?: string
  initial?: string
  maxLength?: number
  /** The things whose names it may not have. */
  others?: { name: string }[]
  onSubmit: (name: string) => Promise<unknown>
  onClose: () => void
}

/** Two things with one name could not be told apart in a list. */
export const whyTaken = (name: string, others: { name: string }[] = []) =>
  others.some((other) => other.name.toLowerCase() === name.trim().toLowerCase()) ? 'This name is taken. Choose another.' : undefined

/** Asks for one name. */
export function NameDialog({ label = 'Name', hint, initial = '', maxLength = 100, others, onSubmit, ...dialog }: Props) {
  const [name, setName] = useState(initial)
  const error = whyTaken(name, others)
  return (
    <FormDialog {...dialog} disabled={Boolean(error)} onSubmit={() => onSubmit(name.trim())}>
      <TextField label={label} hint={hint} error={error} required maxLength={maxLength} value={name} onChange={setName} />
    </FormDialog>
  )
}
