import { useState } from 'react'
import { api, envRoute, useEnvironment, useGet } from '../api'
import { Checkbox, FormCard, Loaded, TextField } from '../ui'
import { Erase } from './Erase'
import { Section } from './Section'

function RetentionCard({ days: saved }: { days: number }) {
  const { path, can } = useEnvironment()
  const [limited, setLimited] = useState(saved > 0)
  const [typed, setTyped] = useState(String(saved || 90))
  const [days, readOnly] = [limited ? Number(typed) : 0, !can('agent:delete')]
  return (
    <FormCard
      title="Retention"
      description="By default every session is kept. Receipts, spend and the Overview’s figures stay when a session is deleted."
      dirty={days !== saved}
      onSubmit={readOnly ? undefined : () => api.PUT(`${envRoute}/retention`, { params: { path }, body: { days } })}
    >
      <Checkbox
        label="Delete finished sessions after a time"
        hint="A session is kept while it runs, waits, or has a call with an unknown effect."
        disabled={readOnly}
        checked={limited}
        onChange={setLimited}
      />
      {limited && (
        <TextField
          label="Days to keep"
          hint="Counted from a session’s last change."
          type="number"
          min={1}
          max={36_500}
          required
          readOnly={readOnly}
          value={typed}
          onChange={setTyped}
        />
      )}
    </FormCard>
  )
}

export function Retention() {
  const { path, can } = useEnvironment()
  const retention = useGet(`${envRoute}/retention`, { path })
  return (
    <Section>
      <Loaded query={retention}>{({ days }) => <RetentionCard days={days} />}</Loaded>
      {can('agent:delete') && <Erase />}
    </Section>
  )
}
