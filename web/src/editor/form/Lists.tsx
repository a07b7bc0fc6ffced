import type { Path } from '../yaml/source'
import { appendInState, at, itemsAt, keysAt, setInState, textAt } from '../yaml/states'
import { Chips, type Chip } from './fields'
import type { Edited } from './StateForm'

/** A grant is a name, or a mapping with the name and what narrows it. */
function chipOf(entry: unknown): Chip {
  const guards = [at(entry, 'paths'), at(entry, 'access'), at(entry, 'connection'), keysAt(entry, 'args')].flat()
  const rules = [at(entry, 'when') !== undefined && 'conditional', Boolean(at(entry, 'ask')) && 'asks']
  const name = textAt(entry) || textAt(entry, 'tool') || textAt(entry, 'mount') || textAt(entry, 'name')
  return { name, detail: [...guards, ...rules].filter(Boolean).join(', ') }
}

interface Props {
  edited: Edited
  path: Path
  label: string
  noun: string
  hint?: string
  suggestions?: string[]
}

export function List({ edited: { slug, state, workflow }, path, ...rest }: Props) {
  const items = itemsAt(state, ...path)
  return (
    <Chips
      {...rest}
      chips={items.map((item) => chipOf(at(state, ...item)))}
      editable={workflow.editable}
      onAdd={(name) => workflow.change(appendInState(slug, path, name))}
      onRemove={(index) => workflow.change(setInState(slug, items[index] ?? [...path, index]))}
    />
  )
}
