import { ArrowUp, Plus, X } from 'lucide-react'
import type { Schemas } from '../api'
import { Button, IconButton, Input, Select } from '../ui'
import styles from './Agent.module.css'

type Model = Schemas['Model']

const maxFallbacks = 8

export function Fallbacks({
  value,
  connections,
  onChange,
  readOnly,
}: {
  value: Model[]
  connections: string[]
  onChange: (fallbacks: Model[]) => void
  readOnly: boolean
}) {
  if (value.length === 0 && (readOnly || connections.length === 0)) return null
  return (
    <fieldset className={styles.fallbacks} disabled={readOnly}>
      <legend>Fallback models</legend>
      <p>While a model is down, these are asked in order.</p>
      {value.map((fallback, i) => (
        <div key={i}>
          <Select
            aria-label={`Connection of fallback ${i + 1}`}
            value={fallback.connection}
            onChange={(connection) => onChange(value.with(i, { ...fallback, connection }))}
          >
            {[...new Set([...connections, fallback.connection])].map((slug) => (
              <option key={slug}>{slug}</option>
            ))}
          </Select>
          <Input
            aria-label={`Model of fallback ${i + 1}`}
            mono
            required
            maxLength={100}
            value={fallback.model}
            onChange={(model) => onChange(value.with(i, { ...fallback, model }))}
          />
          <IconButton
            size="small"
            icon={ArrowUp}
            label={`Ask fallback ${i + 1} earlier`}
            disabled={i === 0}
            onClick={() => onChange(value.toSpliced(i, 1).toSpliced(i - 1, 0, fallback))}
          />
          <IconButton size="small" icon={X} label={`Remove fallback ${i + 1}`} onClick={() => onChange(value.toSpliced(i, 1))} />
        </div>
      ))}
      {!readOnly && value.length < maxFallbacks && (
        <Button size="small" icon={Plus} onClick={() => onChange([...value, { connection: connections[0] ?? '', model: '' }])}>
          Add a fallback
        </Button>
      )}
    </fieldset>
  )
}
