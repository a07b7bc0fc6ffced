import { Plus, X } from 'lucide-react'
import type { Schemas } from '../api'
import { Button, IconButton, Input, Select } from '../ui'
import styles from './Environment.module.css'
import { byModel } from './Rates'

type Keys = Schemas['ModelKeys']
type Row = { model: string } & Partial<Record<keyof Keys, string | number>>

export const apis = { chat: 'Chat Completions', responses: 'Responses', messages: 'Anthropic Messages' }
export const efforts = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']

export const settingRowsOf = (models: Record<string, Keys> = {}): Row[] =>
  Object.entries(models).map(([model, keys]) => ({ model, ...keys }))

export const settingsOf = (rows: Row[]) =>
  byModel(rows, 'rows of settings', (row) => ({
    api: (row.api || undefined) as Keys['api'],
    contextWindow: row.contextWindow ? Number(row.contextWindow) : undefined,
    reasoningEffort: (row.reasoningEffort || undefined) as Keys['reasoningEffort'],
    maxOutputTokens: row.maxOutputTokens ? Number(row.maxOutputTokens) : undefined,
  }))

/** The settings in which some of a connection's models differ from it. */
export function ModelSettings({ rows, onChange }: { rows: Row[]; onChange: (rows: Row[]) => void }) {
  return (
    <fieldset className={styles.rates}>
      <legend>
        Models that differ <span>What you leave empty is as above.</span>
      </legend>
      {rows.length > 0 && (
        <div aria-hidden>
          {['Model', 'API', 'Window', 'Effort', 'Most output'].map((label) => (
            <span key={label}>{label}</span>
          ))}
        </div>
      )}
      {rows.map((row, i) => {
        const bind = (key: keyof Row) => ({
          value: row[key] ?? '',
          onChange: (text: string) => onChange(rows.with(i, { ...row, [key]: text })),
        })
        return (
          <div key={i}>
            <Input aria-label="Model that differs" mono required {...bind('model')} />
            <Select aria-label="Its API" {...bind('api')}>
              <option value="" />
              {Object.keys(apis).map((api) => (
                <option key={api}>{api}</option>
              ))}
            </Select>
            <Input aria-label="Its context window" type="number" min={1000} {...bind('contextWindow')} />
            <Select aria-label="Its reasoning effort" {...bind('reasoningEffort')}>
              <option value="" />
              {efforts.map((effort) => (
                <option key={effort}>{effort}</option>
              ))}
            </Select>
            <Input aria-label="Its most output tokens" type="number" min={1} {...bind('maxOutputTokens')} />
            <IconButton size="small" icon={X} label="Remove this model’s settings" onClick={() => onChange(rows.toSpliced(i, 1))} />
          </div>
        )
      })}
      <Button size="small" icon={Plus} onClick={() => onChange([...rows, { model: '' }])}>
        Add a model
      </Button>
    </fieldset>
  )
}
