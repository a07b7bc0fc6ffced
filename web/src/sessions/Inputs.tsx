import type { Schemas } from '../api'
import { Checkbox, SelectField, TextareaField, TextField } from '../ui'
import { FileInput } from './FileInput'
import type { Attached } from './fire'

type Input = Schemas['GraphInput']

/** What is typed, ticked or picked for each of a trigger's inputs. */
export type Given = ReadonlyMap<string, string | boolean | File | undefined>

const fieldTypes: Partial<Record<string, string>> = { integer: 'number', number: 'number', date: 'date', 'date-time': 'datetime-local' }

export function parseJson(name: string, text: string): unknown {
  try {
    return JSON.parse(text)
  } catch (error) {
    throw new Error(`${name} is not JSON: ${(error as Error).message}`)
  }
}

/** The variables and files of a firing. */
export function readInputs(inputs: Input[], given: Given) {
  const [variables, files] = [new Map<string, unknown>(), [] as Attached[]]
  for (const { name, type = 'string', enum: choices } of inputs) {
    const value = given.get(name) ?? choices?.[0] ?? false
    if (value instanceof File) files.push([name, value])
    else if (typeof value === 'boolean') variables.set(name, value)
    else if (type === 'array' || type === 'object') variables.set(name, parseJson(name, value))
    else if (type === 'date-time') variables.set(name, new Date(value).toISOString())
    else variables.set(name, fieldTypes[type] === 'number' ? Number(value) : value)
  }
  return { variables: Object.fromEntries(variables), files }
}

export function Inputs({ inputs, given, onChange }: { inputs: Input[]; given: Given; onChange: (given: Given) => void }) {
  return inputs.map((input) => {
    const { name, type = '', description, enum: choices } = input
    const value = given.get(name)
    const set = (next: typeof value) => onChange(new Map(given).set(name, next))
    const text = { label: name, hint: description, required: true, value: typeof value === 'string' ? value : '', onChange: set }
    if (type === 'boolean') return <Checkbox key={name} label={name} hint={description} checked={value === true} onChange={set} />
    if (type === 'array' || type === 'object') return <TextareaField key={name} {...text} mono placeholder={`A JSON ${type}`} />
    if (type === 'file') return <FileInput key={name} input={input} onChange={set} />
    if (!choices) return <TextField key={name} {...text} type={fieldTypes[type]} step={type === 'number' ? 'any' : undefined} />
    return (
      <SelectField key={name} {...text} value={text.value || choices[0]}>
        {choices.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </SelectField>
    )
  })
}
