import { Plus, X } from 'lucide-react'
import { useId, useState } from 'react'
import { Field, IconButton, Input } from '../../ui'
import styles from './form.module.css'

/** Keeps what is typed, spaces at its end included, while the file holds it trimmed. */
export function useTyped(stored: string, save: (text: string) => unknown) {
  const [typed, setTyped] = useState(stored.trim())
  const onChange = (text: string) => {
    setTyped(text)
    if (text.trim() !== stored.trim()) save(text.trim())
  }
  return { value: typed.trim() === stored.trim() ? typed : stored.trim(), onChange }
}

export interface Chip {
  name: string
  detail?: string
}

interface ChipsProps {
  label: string
  hint?: string
  /** What one is called. */
  noun: string
  chips: Chip[]
  suggestions?: string[]
  editable: boolean
  onAdd: (name: string) => unknown
  onRemove: (index: number) => unknown
}

/** A list of names. */
export function Chips({ label, hint, noun, chips, suggestions = [], editable, onAdd, onRemove }: ChipsProps) {
  const id = useId()
  const [typed, setTyped] = useState('')
  const isNew = (name: string) => !chips.some((chip) => chip.name === name)
  const add = () => {
    if (typed.trim() && isNew(typed.trim())) onAdd(typed.trim())
    setTyped('')
  }
  if (!editable && chips.length === 0) return null
  return (
    <Field label={label} hint={hint}>
      {(wiring) => (
        <div className={styles.chips}>
          {chips.map(({ name, detail }, i) => (
            <span key={i} className={styles.chip} title={detail}>
              <code className="truncate">{name}</code>
              {detail && <small className="truncate">{detail}</small>}
              {editable && <IconButton size="small" icon={X} label={`Remove ${name}`} onClick={() => onRemove(i)} />}
            </span>
          ))}
          {editable && (
            <span className={styles.adder}>
              <Input
                {...wiring}
                list={id}
                placeholder={`Add ${noun}`}
                value={typed}
                onChange={setTyped}
                onKeyDown={(event) => event.key === 'Enter' && add()}
              />
              {typed && <IconButton size="small" icon={Plus} label={`Add ${typed}`} onClick={add} />}
              <datalist id={id}>
                {suggestions.filter(isNew).map((name) => (
                  <option key={name} value={name} />
                ))}
              </datalist>
            </span>
          )}
        </div>
      )}
    </Field>
  )
}
