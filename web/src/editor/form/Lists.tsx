import type { Workflow } from '../useWorkflow'
import { at, itemsAt, keysAt, textAt } from '../yaml/data'
import { dataOf, type Path } from '../yaml/source'
import { appendAt, setAt } from '../yaml/states'
import { Chips, type Chip } from './fields'

/** A grant is a name, or a mapping with the name and what narrows it. */
export const nameOf = (entry: unknown) => textAt(entry) || textAt(entry, 'tool') || textAt(entry, 'mount') || textAt(entry, 'name')

function chipOf(entry: unknown): Chip {
  const guards = [at(entry, 'paths'), at(entry, 'access'), at(entry, 'connection'), keysAt(entry, 'args')].flat()
  const rules = [at(entry, 'when') !== undefined && 'conditional', Boolean(at(entry, 'ask')) && 'asks']
  return { name: nameOf(entry), detail: [...guards, ...rules].filter(Boolean).join(', ') }
}

/** A state, or without a slug the whole workflow. */
export interface Scope {
  workflow: Workflow
  slug?: string
}

export const pathIn = ({ slug }: Scope, path: Path) => (slug === undefined ? path : ['states', slug, ...path])

interface Props {
  edited: Scope
  path: Path
  label: string
  noun: string
  hint?: string
  suggestions?: string[]
  /** It is given the item's path in the file. */
  onOpen?: (item: Path) => void
}

export function List({ edited, path, onOpen, ...rest }: Props) {
  const { text = '', editable, change } = edited.workflow
  const [data, list] = [dataOf(text), pathIn(edited, path)]
  const items = itemsAt(data, ...list)
  return (
    <Chips
      {...rest}
      chips={items.map((item) => chipOf(at(data, ...item)))}
      editable={editable}
      onAdd={(name) => change(appendAt(list, name))}
      onOpen={onOpen && ((index) => onOpen(items[index] ?? list))}
      onRemove={(index) => change(setAt(items[index] ?? [...list, index]))}
    />
  )
}
