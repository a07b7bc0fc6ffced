import type { Completion, CompletionContext } from '@codemirror/autocomplete'
import { isMap, isScalar, isSeq, parseDocument } from 'yaml'
import type { Schemas } from '../../api'
import { nameOf, slotsOf, type Path } from '../yaml/source'

interface Schema {
  $ref?: string
  $defs?: Record<string, Schema>
  anyOf?: Schema[]
  description?: string
  enum?: unknown[]
  type?: string | string[]
  items?: Schema
  properties?: Record<string, Schema | false>
  additionalProperties?: Schema | false
}

export type Names = Schemas['Completions'] & {
  states: string[]
  /** Relative to the workflow's folder. */
  files: string[]
}

const here = 'herethecursor'

/** Finds the stand-in for the word at the cursor. For a key, the path is its mapping's. */
function locate(node: unknown, path: Path): { path: Path; siblings?: Path } | undefined {
  if (isScalar(node)) return node.value === here ? { path } : undefined
  if (!isMap(node) && !isSeq(node)) return undefined
  const slots = slotsOf(node)
  if (slots.some((slot) => nameOf(slot) === here)) return { path, siblings: slots.map(nameOf) }
  return slots.map((slot) => locate(slot.value, [...path, nameOf(slot)])).find(Boolean)
}

function schemasAt(root: Schema, path: Path) {
  const forms = (schema?: Schema | false): Schema[] =>
    schema ? [schema, ...forms(root.$defs?.[schema.$ref?.split('/').pop() ?? '']), ...(schema.anyOf ?? []).flatMap(forms)] : []
  const below = (schema: Schema, step: string | number) =>
    typeof step === 'number' ? schema.items : (schema.properties?.[step] ?? schema.additionalProperties)
  return path.reduce((schemas, step) => schemas.flatMap((schema) => forms(below(schema, step))), forms(root))
}

function namesAt(path: string, names: Names) {
  const places: [RegExp, string[]][] = [
    [/(^|\.)(to|on_error|reachedState|state|onlyIn\.\d+)$/, names.states],
    [/\.notBy(\.\d+)?$/, ['requester', ...names.states]],
    [/^facts\.[^.]+\.(from|outdatedBy)(\.\d+)?$/, names.tools],
    [/(^|\.)(tools\.\w+\.\d+|tool|\w+Tool\.name)$/, names.tools],
    [/(^|\.)skills\.\w+\.\d+$/, names.skills],
    [/(^|\.)(mounts\.\w+\.\d+|mount)$/, names.mounts],
    [/\.connection$/, names.connections],
    [/\.(before|after)(\.\d+)?\.script$/, names.files.filter((file) => file.startsWith('hooks/'))],
    [/\.script$/, names.files.filter((file) => file.startsWith('scripts/'))],
    [/\.triggers\.[^.]+\.type$/, ['webhook', 'schedule', 'mcp']],
  ]
  return places.find(([place]) => place.test(path))?.[1] ?? []
}

/** Offers the keys and values that the schema and the draft allow at the cursor. */
export function complete(context: CompletionContext, schema: unknown, names: Names) {
  const { doc } = context.state
  const [from, line] = [context.matchBefore(/[\w./-]*\w[\w./-]*/)?.from ?? context.pos, doc.lineAt(context.pos)]
  if (from === context.pos && !context.explicit) return null
  const after = doc.sliceString(context.pos, line.to).replace(/^[\w./-]*/, '')
  const alone = doc.sliceString(line.from, from).trim() === '' && after.trim() === ''
  const text = doc.sliceString(0, from) + here + (alone ? ':' : after) + doc.sliceString(line.to)
  const found = locate(parseDocument(text).contents, [])
  if (!found) return null

  const schemas = schemasAt(schema as Schema, found.path)
  const colon = after.startsWith(':') ? '' : ': '
  const keys = schemas
    .flatMap((each) => Object.entries(each.properties ?? {}))
    .flatMap(([label, about]): Completion[] =>
      about && !found.siblings?.includes(label) ? [{ label, apply: label + colon, info: about.description }] : [],
    )
  const listed = schemas.flatMap((each) => each.enum ?? ([each.type].flat().includes('boolean') ? [true, false] : []))
  const values = [...new Set([...listed.map(String), ...namesAt(found.path.join('.'), names)])].map((label) => ({ label }))
  const opensItem = /^\s*- $/.test(doc.sliceString(line.from, from))
  return { from, options: found.siblings ? keys : opensItem ? [...values, ...keys] : values, validFor: /^[\w./-]*$/ }
}
