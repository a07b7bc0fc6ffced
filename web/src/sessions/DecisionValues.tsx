import { Fragment } from 'react'
import type { Schemas } from '../api'
import { Checkbox, SelectField, TextareaField, TextField } from '../ui'
import styles from './Decision.module.css'
import { visible } from './DecisionTerms'
import { parseJson } from './Inputs'

type Exact = Schemas['ExactValue']

/** A field or an argument that a person may change. Its value stays JSON text throughout, so that no long number is rounded. */
export type Editable = Exact & Omit<Schemas['Field'], 'value'>

/** What a person has typed, by name. */
export type Edits = ReadonlyMap<string, string>

const jsonTypes: Partial<Record<string, string>> = { '"': 'string', '[': 'array', '{': 'object', t: 'boolean', f: 'boolean', n: 'any' }

/** A call's arguments have no declared type, so each keeps the type that it has. */
export function editables(values: Exact[], fields?: Schemas['Field'][] | null): Editable[] {
  const typed = values.map((exact) => {
    const field = fields?.find(({ name }) => name === exact.name)
    const own = jsonTypes[exact.json.charAt(0)] ?? 'number'
    return { ...field, ...exact, type: field?.type ?? (field && own === 'any' ? 'string' : own) }
  })
  return fields ? fields.flatMap(({ name }) => typed.filter((each) => each.name === name)) : typed
}

const isNumber = ({ type }: Editable) => type === 'number' || type === 'integer'
const isJson = ({ type }: Editable) => type === 'array' || type === 'object' || type === 'any'
const textOf = (json: string) => (json.startsWith('"') ? (JSON.parse(json) as string) : json)

function jsonOf(editable: Editable, text: string) {
  if (isJson(editable)) parseJson(editable.name, text)
  if (isJson(editable) || editable.type === 'boolean') return text
  if (!isNumber(editable) || text === '') return JSON.stringify(text)
  // A browser accepts 007 and .5, and JSON does not.
  return text.replace(/(?<=^-?)0+(?=\d)/, '').replace(/(?<=^-?)\./, '0.')
}

/** The variables of a vote, as JSON text: the person's edits, and the values that earlier voters have changed. */
export function variablesOf(all: Editable[], edits: Edits, changedByVoters: string[]) {
  const pairs = all.flatMap((editable) => {
    const { name, json, type } = editable
    const edit = edits.get(name) ?? (type === 'boolean' && json === 'null' ? 'false' : undefined)
    if (edit === undefined && !changedByVoters.includes(name)) return []
    return `${JSON.stringify(name)}:${edit === undefined ? json : jsonOf(editable, edit)}`
  })
  return `{${pairs.join()}}`
}

function Exactly({ json }: { json: string }) {
  return json === 'null' ? <em>not set</em> : <code>{visible(json)}</code>
}

/** Fields or arguments to read, with the value that was asked about beside each one that a person changed. */
export function ExactValues({ label, values }: { label: string; values: Exact[] }) {
  return (
    <dl className={styles.frozen} aria-label={label}>
      {values.map(({ name, json, asked }) => (
        <Fragment key={name}>
          <dt>{visible(name)}</dt>
          <dd>
            <Exactly json={json} />
            {asked && (
              <small className={styles.asked}>
                changed from <Exactly json={asked} />
              </small>
            )}
          </dd>
        </Fragment>
      ))}
    </dl>
  )
}

export function ValueEditors({ all, edits, onChange }: { all: Editable[]; edits: Edits; onChange: (edits: Edits) => void }) {
  return all.map((editable) => (
    <ValueEditor
      key={editable.name}
      editable={editable}
      edit={edits.get(editable.name)}
      onChange={(text) => onChange(new Map(edits).set(editable.name, text))}
    />
  ))
}

function ValueEditor({ editable, edit, onChange }: { editable: Editable; edit?: string; onChange: (text: string) => void }) {
  const { name, type, json, asked, description, rules } = editable
  const stored = json === 'null' ? '' : isJson(editable) ? json : textOf(json)
  const value = edit ?? stored
  const hidesText = visible(value) !== value && !isJson(editable)
  const hint = [description, asked && `Another voter changed this from ${visible(asked)}.`, hidesText && `Exactly: ${visible(value)}`]
  const shared = { label: visible(name), hint: hint.filter(Boolean).join(' ') || undefined }
  const text = { ...shared, value, onChange, required: json === 'null' ? type !== 'any' : stored !== '' }
  if (type === 'boolean') return <Checkbox {...shared} checked={value === 'true'} onChange={(checked) => onChange(String(checked))} />
  if (isJson(editable) || /[\n\r]/.test(stored) || stored.length > 80) return <TextareaField {...text} mono={isJson(editable)} />
  if (isNumber(editable)) {
    return <TextField {...text} type="number" step={type === 'number' ? 'any' : undefined} min={rules?.minimum} max={rules?.maximum} />
  }
  if (!rules?.enum) return <TextField {...text} type={type === 'date' ? type : undefined} />
  return (
    <SelectField {...text}>
      {[...new Set([stored, ...rules.enum])].map((choice) => (
        <option key={choice} value={choice}>
          {choice}
        </option>
      ))}
    </SelectField>
  )
}
