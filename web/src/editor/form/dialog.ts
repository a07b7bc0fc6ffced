// What the dialogs share that edit one mapping of workflow.yaml.
import { useState } from 'react'
import { same } from '../../ui/same'
import { specFile } from '../files'
import type { Workflow } from '../useWorkflow'
import { at } from '../yaml/data'
import { patch } from '../yaml/patch'
import { isObject, type Value } from '../yaml/render'
import { dataOf, type Path } from '../yaml/source'

export const linesOf = (text: string) => text.split('\n').flatMap((line) => line.trim() || [])

/** One item stands for a list that holds only it. */
export const oneOrMore = (items: Value[]) => (items.length > 1 ? items : items[0])

/** Gives a scalar as it is typed, and anything else as no text. */
export const asText = (written: unknown) => (['string', 'number', 'boolean'].includes(typeof written) ? String(written).trim() : '')

export const asLines = (written: unknown) => [written].flat().map(asText).join('\n')

/** Gives a mapping with some keys set, and without those that are set to nothing. */
export function withKeys(mapping: unknown, keys: Record<string, Value | undefined>) {
  const entries = Object.entries({ ...(isObject(mapping) && mapping), ...keys })
  return Object.fromEntries(entries.filter((entry): entry is [string, Value] => entry[1] !== undefined))
}

/** Holds a dialog's fields. Only the keys of those that were changed are written back. */
export function useFields<Fields extends Record<string, unknown>>(written: Fields) {
  const [opened] = useState(written)
  const [typed, setTyped] = useState(written)
  return {
    typed,
    bind: <Key extends keyof Fields>(key: Key) => ({
      value: typed[key],
      onChange: (value: Fields[Key]) => setTyped({ ...typed, [key]: value }),
    }),
    changed: (values: { [Key in keyof Fields]?: Value }) =>
      Object.fromEntries(Object.entries(values).filter(([key]) => !same(typed[key], opened[key]))) as Record<string, Value | undefined>,
  }
}

/** Gives what a path held when the dialog opened, and a way to change it. If that fails, the dialog stays open with what was typed. */
export function useEntry(workflow: Workflow, path: Path) {
  const [entry] = useState(() => at(dataOf(workflow.text ?? ''), ...path))
  const write = (value: Value | undefined) =>
    workflow.changeFiles([specFile], (text) => {
      if (!same(at(dataOf(text), ...path), entry)) throw new Error('Someone else has changed this meanwhile. Cancel, and open it again.')
      return patch(text, path, value)
    })
  return { entry, write }
}
