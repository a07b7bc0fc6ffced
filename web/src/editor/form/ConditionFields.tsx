import { Plus, X } from 'lucide-react'
import { Button, IconButton, Input, Textarea } from '../../ui'
import { at } from '../yaml/data'
import { asText, oneOrMore } from './dialog'
import styles from './form.module.css'

export interface Condition {
  that: string
  else: string
}

export const conditionsOf = (written: unknown): Condition[] =>
  [written ?? []].flat().map((item) => ({ that: asText(at(item, 'that') ?? item), else: asText(at(item, 'else')) }))

/** Gives the value of a when. What was written as a list stays one, so that its items keep their comments. */
export function whenOf(conditions: Condition[], written?: unknown) {
  const items = conditions
    .map((condition) => ({ that: condition.that.trim(), else: condition.else.trim() }))
    .filter(({ that }) => that)
    .map((condition) => (condition.else ? condition : condition.that))
  return Array.isArray(written) && items.length > 0 ? items : oneOrMore(items)
}

interface Props {
  label: string
  example: string
  /** These conditions refuse nothing, so the model is told nothing. */
  silent?: boolean
  value: Condition[]
  onChange: (conditions: Condition[]) => void
}

const blank = { that: '', else: '' }

/** Conditions that must all hold. */
export function ConditionFields({ label, example, silent, value, onChange }: Props) {
  const rows = value.length > 0 ? value : [blank]
  return (
    <fieldset className={styles.conditions}>
      <legend>{label}</legend>
      {rows.map((row, index) => (
        <div key={index} role="group" aria-label={`Condition ${index + 1}`}>
          <Textarea
            mono
            rows={1}
            aria-label="Condition"
            placeholder={example}
            required={row.else.trim() !== ''}
            value={row.that}
            onChange={(that) => onChange(rows.with(index, { ...row, that }))}
          />
          <IconButton size="small" icon={X} label="Remove this condition" onClick={() => onChange(rows.toSpliced(index, 1))} />
          {!silent && (
            <Input
              aria-label="What the model is told"
              placeholder="On a refusal, tell the model…"
              value={row.else}
              onChange={(told) => onChange(rows.with(index, { ...row, else: told }))}
            />
          )}
        </div>
      ))}
      <Button size="small" variant="ghost" icon={Plus} onClick={() => onChange([...rows, blank])}>
        And also
      </Button>
    </fieldset>
  )
}
