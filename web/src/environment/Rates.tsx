import { Plus, X } from 'lucide-react'
import type { Schemas } from '../api'
import { Button, IconButton, Input } from '../ui'
import styles from './Environment.module.css'

const prices = [
  ['input', 'Input'],
  ['output', 'Output'],
  ['cacheRead', 'Cache read'],
  ['cacheWrite', 'Cache write'],
] as const

type RateRow = { model: string } & Partial<Record<keyof Schemas['Rate'], string | number>>

export const rowsOf = (rates: Record<string, Schemas['Rate']> = {}): RateRow[] =>
  Object.entries(rates).map(([model, rate]) => ({ model, ...rate }))

/** Keys rows by their model. It throws if a model has two, since one of them would be lost. */
export function byModel<Row extends { model: string }, T>(rows: Row[], what: string, valueOf: (row: Row) => T) {
  const ids = rows.map(({ model }) => model.trim().toLowerCase())
  const repeated = rows.find((_, i) => ids.indexOf(ids[i] ?? '') < i)
  if (repeated) throw new Error(`${repeated.model.trim()} has two ${what}. Remove one.`)
  return rows.length > 0 ? Object.fromEntries(rows.map((row) => [row.model.trim(), valueOf(row)])) : undefined
}

export function ratesOf(rows: RateRow[]) {
  const rateOf = (row: RateRow) =>
    Object.fromEntries(prices.filter(([key]) => (row[key] ?? '') !== '').map(([key]) => [key, Number(row[key])]))
  return byModel(rows, 'rates', (row) => rateOf(row) as Schemas['Rate'])
}

export function Rates({ rows, onChange }: { rows: RateRow[]; onChange: (rows: RateRow[]) => void }) {
  return (
    <fieldset className={styles.rates}>
      <legend>
        Rates <span>USD for a million tokens. Give each model its own: gpt-5 does not price gpt-5-pro.</span>
      </legend>
      {rows.length > 0 && (
        <div aria-hidden>
          <span>Model ID</span>
          {prices.map(([key, label]) => (
            <span key={key}>{label}</span>
          ))}
        </div>
      )}
      {rows.map((row, i) => (
        <div key={i}>
          <Input aria-label="Model ID" mono required value={row.model} onChange={(model) => onChange(rows.with(i, { ...row, model }))} />
          {prices.map(([key, label], column) => (
            <Input
              key={key}
              aria-label={label}
              type="number"
              min={0}
              step="any"
              required={column < 2}
              value={row[key] ?? ''}
              onChange={(usd) => onChange(rows.with(i, { ...row, [key]: usd }))}
            />
          ))}
          <IconButton size="small" icon={X} label="Remove this rate" onClick={() => onChange(rows.toSpliced(i, 1))} />
        </div>
      ))}
      <Button size="small" icon={Plus} onClick={() => onChange([...rows, { model: '' }])}>
        Add a rate
      </Button>
    </fieldset>
  )
}
