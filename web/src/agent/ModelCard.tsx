import { useId } from 'react'
import { Link } from 'react-router'
import { envRoute, useAll, useEnvironment, type Schemas } from '../api'
import { Card, ErrorNotice, Notice, SelectField, TextField } from '../ui'
import { Fallbacks } from './Fallbacks'

interface Choice {
  model: Schemas['Model']
  fallbackModels: Schemas['Model'][]
  recursionLimit: string
}

export function ModelCard({
  value: { model, fallbackModels, recursionLimit },
  warnings,
  onChange,
  readOnly,
}: {
  value: Choice
  /** What the server says of the saved models. It is left out while other ones are typed. */
  warnings?: string[]
  onChange: (change: Partial<Choice>) => void
  readOnly: boolean
}) {
  const { path, href } = useEnvironment()
  const suggestions = useId()
  const query = useAll(`${envRoute}/connections`, { path })
  const connections = query.data?.filter(({ kind }) => kind === 'llm')
  const chosen = connections?.find(({ slug }) => slug === model.connection)
  const rated = Object.keys(chosen?.rates ?? {})
  // Only the server knows which spellings mean one model, so this is for an id that no key resembles.
  const surelyUnrated = !rated.some(
    (key) => key === 'default' || key.includes('*') || model.model.toLowerCase().includes(key.toLowerCase()),
  )
  const choose = (connection: string) => {
    const first = Object.keys(connections?.find(({ slug }) => slug === connection)?.rates ?? {})[0]
    onChange({ model: { connection, model: connection && (model.model || first || '') } })
  }
  return (
    <Card title="LLM">
      <SelectField
        label="Agent connection"
        disabled={readOnly}
        value={model.connection}
        onChange={choose}
        error={connections && model.connection && !chosen ? 'This environment has no such connection.' : undefined}
        hint={connections?.length === 0 && !readOnly && <Link to={`${href}/environment/connections`}>Add a model provider first</Link>}
      >
        <option value="">None</option>
        {model.connection && !chosen && <option>{model.connection}</option>}
        {connections?.map(({ slug, inheritedFrom }) => (
          <option key={slug} value={slug}>
            {inheritedFrom ? `${slug} (from ${inheritedFrom})` : slug}
          </option>
        ))}
      </SelectField>
      <TextField
        label="Agent model ID"
        mono
        required
        list={suggestions}
        readOnly={readOnly}
        disabled={!model.connection}
        value={model.model}
        onChange={(id) => onChange({ model: { ...model, model: id } })}
      />
      <datalist id={suggestions}>
        {rated.map((id) => (
          <option key={id} value={id} />
        ))}
      </datalist>
      {!model.connection && <Notice tone="warning">No model is configured, so every turn fails.</Notice>}
      {!warnings && chosen && model.model && surelyUnrated && (
        <Notice tone="warning">
          {chosen.slug} declares no rate for this model. Its spend cannot be measured, and no spend cap is enforced for it, unless the
          endpoint reports what each call costs.
        </Notice>
      )}
      <Fallbacks
        value={fallbackModels}
        connections={connections?.map(({ slug }) => slug) ?? []}
        readOnly={readOnly}
        onChange={(fallbacks) => onChange({ fallbackModels: fallbacks })}
      />
      {warnings?.map((message) => (
        <Notice key={message} tone="warning">
          {message}
        </Notice>
      ))}
      <TextField
        label="Recursion limit"
        hint="The most model calls in one turn, from 1 to 1000. It applies as soon as you save it."
        type="number"
        min={1}
        max={1000}
        required
        readOnly={readOnly}
        value={recursionLimit}
        onChange={(limit) => onChange({ recursionLimit: limit })}
      />
      <ErrorNotice error={query.error} />
    </Card>
  )
}
