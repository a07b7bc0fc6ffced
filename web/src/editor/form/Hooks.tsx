import { at, keysAt, textAt } from '../yaml/data'
import type { Value } from '../yaml/render'
import { setInState } from '../yaml/states'
import { Chips } from './fields'
import type { Edited } from './StateForm'

/** The checks on one way through a state. They are written as one mapping, or as a list of them. */
export function Hooks({ edited: { slug, state, workflow }, phase, label }: { edited: Edited; phase: 'before' | 'after'; label: string }) {
  const written = at(state, phase)
  const hooks = [written ?? []].flat() as Value[]
  const isList = Array.isArray(written)
  const add = (script: string) =>
    workflow.change(isList ? setInState(slug, [phase, hooks.length], { script }) : setInState(slug, [phase], [...hooks, { script }]))
  return (
    <Chips
      label={label}
      noun="hooks/name.js"
      chips={hooks.map((hook) => ({ name: textAt(hook, 'script') || (keysAt(hook)[0] ?? '') }))}
      suggestions={workflow.files.filter((name) => name.startsWith('hooks/'))}
      editable={workflow.editable}
      onAdd={add}
      onRemove={(index) => workflow.change(setInState(slug, isList ? [phase, index] : [phase]))}
    />
  )
}
