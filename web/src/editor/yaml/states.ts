// What the form and the graph change in a workflow.yaml.
import { remove, renameKey, set } from './edit'
import type { Value } from './render'
import { dataOf, EditError, type Path } from './source'

/** A change of the text, which throws an EditError if it cannot be made. */
export type Change = (text: string) => string

const positions = ['metadata', 'positions']
const keyOrder =
  'type title summary triggers script instructions evidence tools skills mounts requires locks before after budget on_error transitions'.split(
    ' ',
  )

/** Reads what lies at a path of data of any shape. */
export function at(data: unknown, ...path: Path): unknown {
  return path.reduce(
    (inner, step) => (inner instanceof Object && Object.hasOwn(inner, step) ? (inner as Record<string, unknown>)[step] : undefined),
    data,
  )
}

export const listAt = (data: unknown, ...path: Path): unknown[] => [at(data, ...path)].filter(Array.isArray).flat()
export const keysAt = (data: unknown, ...path: Path) =>
  [at(data, ...path)].flatMap((found) => (found instanceof Object ? Object.keys(found) : []))
export const textAt = (data: unknown, ...path: Path) => [at(data, ...path)].find((found) => typeof found === 'string') ?? ''

/** Sets a value below a state, or without one removes it. */
export function setInState(slug: string, path: Path, value?: Value): Change {
  const whole = ['states', slug, ...path]
  const later = keyOrder.slice(keyOrder.indexOf(String(path[0])) + 1)
  return (text) => (value === undefined ? remove(text, whole, 2) : set(text, whole, value, later))
}

export function appendInState(slug: string, path: Path, value: Value): Change {
  return (text) => setInState(slug, [...path, listAt(dataOf(text), 'states', slug, ...path).length], value)(text)
}

export function freeSlug(taken: string[], wanted: string) {
  let slug = wanted
  for (let n = 2; taken.includes(slug); n++) slug = `${wanted}-${String(n)}`
  return slug
}

export const addState =
  (slug: string, type: string): Change =>
  (text) =>
    setType(slug, type)(set(text, ['states', slug], null))

export function setType(slug: string, type: string): Change {
  return (text) => {
    const script = textAt(dataOf(text), 'states', slug, 'script') || `scripts/${slug}.js`
    const typed = setInState(slug, ['type'], type === 'agent' ? undefined : type)(text)
    return setInState(slug, ['script'], type === 'code' ? script : undefined)(typed)
  }
}

/** The paths of the transitions and error routes that lead to a state, the last first. */
function routesTo(text: string, slug: string) {
  const states = at(dataOf(text), 'states')
  const routes = keysAt(states).flatMap((from) => [
    ...listAt(states, from, 'transitions').map((_, index): Path => [from, 'transitions', index, 'to']),
    [from, 'on_error'],
  ])
  return routes.filter((path) => at(states, ...path) === slug).reverse()
}

export function renameState(slug: string, name: string): Change {
  return (text) => {
    if (keysAt(dataOf(text), 'states').includes(name)) throw new EditError(`There is a state named ${name} already.`)
    const rerouted = routesTo(text, slug).reduce((now, path) => set(now, ['states', ...path], name), text)
    return renameKey(renameKey(rerouted, ['states', slug], name), [...positions, slug], name)
  }
}

export function deleteState(slug: string): Change {
  return (text) => {
    const unrouted = routesTo(text, slug).reduce((now, path) => remove(now, ['states', ...path.slice(0, 3)], 2), text)
    return remove(remove(unrouted, ['states', slug], 1), [...positions, slug])
  }
}

export const moveState =
  (slug: string, x: number, y: number): Change =>
  (text) =>
    set(text, [...positions, slug], [Math.round(x), Math.round(y)])

export const forgetPositions: Change = (text) => remove(text, positions)
