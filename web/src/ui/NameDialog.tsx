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
  onSubmit: (name: string) => Promise<unknown>
  onClose: () => void
}

/** Asks for one name. */
export function NameDialog({ label = 'Name', hint, initial = '', maxLength = 100, onSubmit, ...dialog }: Props) {
  const [name, setName] = useState(initial)
  return (
    <FormDialog {...dialog} onSubmit={() => onSubmit(name.trim())}>
      <TextField label={label} hint={hint} required maxLength={maxLength} value={name} onChange={setName} />
    </FormDialog>
  )
}
