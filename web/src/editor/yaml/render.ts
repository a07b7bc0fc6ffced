import { parse } from 'yaml'

export type Value = string | number | boolean | null | Value[] | { [key: string]: Value }

export const isObject = (value: unknown): value is Record<string, Value> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

function readsBack(source: string, text: string, inFlow: boolean) {
  try {
    const read = parse(inFlow ? `[${source}]` : `- ${source}`, { logLevel: 'error' }) as unknown[]
    return read.length === 1 && read[0] === text
  } catch {
    return false
  }
}

const unprintable = /[^\P{Cc}\n]|[\u2028\u2029\uFEFF]/u

function quoted(text: string, inFlow: boolean) {
  if (text.includes('\n') || unprintable.test(text)) return JSON.stringify(text)
  if (!text.startsWith('?') && readsBack(text, text, inFlow)) return text
  return text.includes("'") && !/["\\]/.test(text) ? `"${text}"` : `'${text.replaceAll("'", "''")}'`
}

/** Writes a value on one line. */
export function inline(value: Value, inFlow = false): string {
  if (typeof value === 'string') return quoted(value, inFlow)
  if (Array.isArray(value)) return `[${value.map((item) => inline(item, true)).join(', ')}]`
  if (!isObject(value)) return String(value)
  const entries = Object.entries(value).map(([key, item]) => flowEntry(key, item))
  return entries.length > 0 ? `{ ${entries.join(', ')} }` : '{}'
}

export const flowEntry = (key: string, value: Value) => `${inline(key, true)}:${value === null ? '' : ' ' + inline(value, true)}`

/** Gives a text's header and lines as a block scalar, or nothing if it needs quotes. */
export function literal(text: string, indent: string) {
  if (!/^\S/.test(text) || /\s\n$|[ \t]$/.test(text) || unprintable.test(text)) return undefined
  const lines = text.replace(/\n$/, '').split('\n')
  return { header: text.endsWith('\n') ? '|' : '|-', body: lines.map((line) => (line ? indent + line : '')).join('\n') }
}

/** Writes an entry of a block mapping, without its first indent and its last line end. */
export function blockEntry(key: string, value: Value, indent: string): string {
  const [name, deeper] = [inline(key), indent + '  ']
  const block = typeof value === 'string' && value.includes('\n') ? literal(value, deeper) : undefined
  if (block) return `${name}: ${block.header}\n${block.body}`
  if (value === null) return `${name}:`
  if (isObject(value) && Object.keys(value).length > 0) {
    return [`${name}:`, ...Object.entries(value).map(([inner, item]) => deeper + blockEntry(inner, item, deeper))].join('\n')
  }
  if (Array.isArray(value) && value.some(isObject)) return [`${name}:`, ...value.map((item) => `${deeper}- ${inline(item)}`)].join('\n')
  return `${name}: ${inline(value)}`
}
