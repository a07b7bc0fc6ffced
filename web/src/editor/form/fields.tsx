import { Plus, SlidersHorizontal, X } from 'lucide-react'
import { useEffect, useId, useState } from 'react'
import { Field, IconButton, Input } from '../../ui'
import { createStore } from '../../ui/store'
import { asText } from './dialog'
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

/** Like useTyped, for a whole number. Other text is stored as it is, so that Problems can say what is wrong with it. */
export function useTypedNumber(stored: unknown, save: (value?: number | string) => unknown) {
  const typed = useTyped(asText(stored), (text) => save(/^\d{1,9}$/.test(text) ? Number(text) : text || undefined))
  return { ...typed, inputMode: 'numeric' as const }
}

/** How many fields hold text that is not in the file yet. */
export const halfTyped = createStore(0)

/** For a field whose text counts only when it is whole. Gives the props that commit it on Enter, and on leaving the field. */
export function useCommit(pending: boolean, commit: () => void) {
  useEffect(() => {
    if (!pending) return
    halfTyped.set(halfTyped.get() + 1)
    return () => halfTyped.set(halfTyped.get() - 1)
  }, [pending])
  return {
    // A look at another window does not end the typing.
    onBlur: () => document.hasFocus() && commit(),
    onKeyDown: ({ key }: { key: string }) => key === 'Enter' && commit(),
  }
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
  /** Opens what narrows one. */
  onOpen?: (index: number) => unknown
}

/** A list of names. */
export function Chips({ label, hint, noun, chips, suggestions = [], editable, onAdd, onRemove, onOpen }: ChipsProps) {
  const id = useId()
  const [typed, setTyped] = useState('')
  const isNew = (name: string) => !chips.some((chip) => chip.name === name)
  const add = () => {
    if (typed.trim() && isNew(typed.trim())) onAdd(typed.trim())
    setTyped('')
  }
  const commits = useCommit(typed.trim() !== '', add)
  if (!editable && chips.length === 0) return null
  return (
    <Field label={label} hint={hint}>
      {(wiring) => (
        <div className={styles.chips}>
          {chips.map(({ name, detail }, i) => (
            <span key={i} className={styles.chip} title={detail}>
              <code className="truncate">{name}</code>
              {detail && <small className="truncate">{detail}</small>}
              {editable && onOpen && <IconButton size="small" icon={SlidersHorizontal} label={`Limit ${name}`} onClick={() => onOpen(i)} />}
              {editable && <IconButton size="small" icon={X} label={`Remove ${name}`} onClick={() => onRemove(i)} />}
            </span>
          ))}
          {editable && (
            <span className={styles.adder}>
              <Input {...wiring} list={id} placeholder={`Add ${noun}`} value={typed} onChange={setTyped} {...commits} />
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
