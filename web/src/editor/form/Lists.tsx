import type { Path } from '../yaml/source'
import { appendInState, at, itemsAt, keysAt, setInState, textAt } from '../yaml/states'
import { Chips, type Chip } from './fields'
import type { Edited } from './StateForm'

/** A grant is a name, or a mapping with the name and what narrows it. */
export const nameOf = (entry: unknown) => textAt(entry) || textAt(entry, 'tool') || textAt(entry, 'mount') || textAt(entry, 'name')

function chipOf(entry: unknown): Chip {
  const guards = [at(entry, 'paths'), at(entry, 'access'), at(entry, 'connection'), keysAt(entry, 'args')].flat()
  const rules = [at(entry, 'when') !== undefined && 'conditional', Boolean(at(entry, 'ask')) && 'asks']
  return { name: nameOf(entry), detail: [...guards, ...rules].filter(Boolean).join(', ') }
}

interface Props {
  edited: Edited
  path: Path
  label: string
  noun: string
  hint?: string
  suggestions?: string[]
  onOpen?: (item: Path) => void
}

export function List({ edited: { slug, state, workflow }, path, onOpen, ...rest }: Props) {
  const items = itemsAt(state, ...path)
  return (
    <Chips
      {...rest}
      chips={items.map((item) => chipOf(at(state, ...item)))}
      editable={workflow.editable}
      onAdd={(name) => workflow.change(appendInState(slug, path, name))}
      onOpen={onOpen && ((index) => onOpen(items[index] ?? path))}
      onRemove={(index) => workflow.change(setInState(slug, items[index] ?? [...path, index]))}
    />
  )
}
