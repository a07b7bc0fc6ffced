// What the form and the graph change in a workflow.yaml.
import { remove, renameKey, set } from './edit'
import type { Value } from './render'
import { dataOf, EditError, type Path } from './source'

/** A change of the text, which throws an EditError if it cannot be made. */
export type Change = (text: string) => string

const positions = ['metadata', 'positions']
const keyOrder =
  'type title summary triggers script instructions evidence approvers fields quorum notBy timeout tools skills mounts requires locks before after budget on_error transitions'.split(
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

/** The paths of a list's items. One name may stand for a list that holds only it. */
export const itemsAt = (data: unknown, ...path: Path): Path[] =>
  textAt(data, ...path) ? [path] : listAt(data, ...path).map((_, index) => [...path, index])

/** In notBy, this is the member who started the turn, and never a state. */
export const requester = 'requester'

/** Sets a value below a state, or without one removes it. */
export function setInState(slug: string, path: Path, value?: Value): Change {
  const whole = ['states', slug, ...path]
  const later = keyOrder.slice(keyOrder.indexOf(String(path[0])) + 1)
  return (text) => (value === undefined ? remove(text, whole, 2) : set(text, whole, value, later))
}

export function appendInState(slug: string, path: Path, value: Value): Change {
  return (text) => {
    const written = at(dataOf(text), 'states', slug, ...path)
    const only = textAt(written)
    return (only ? setInState(slug, path, [only, value]) : setInState(slug, [...path, listAt(written).length], value))(text)
  }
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

/** The paths of the transitions, timeouts and error routes that lead to a state, the last first. */
function routesTo(text: string, slug: string) {
  const states = at(dataOf(text), 'states')
  const routes = keysAt(states).flatMap((from) => [
    ...listAt(states, from, 'transitions').map((_, index): Path => [from, 'transitions', index, 'to']),
    [from, 'timeout', 'to'],
    [from, 'on_error'],
  ])
  return routes.filter((path) => at(states, ...path) === slug).reverse()
}

/** The places where a notBy names a state, the last first. The owner is the state or the ask that has the notBy. */
function exclusionsOf(text: string, slug: string) {
  const data = dataOf(text)
  const states = keysAt(data, 'states').map((each): Path => ['states', each])
  const grants = [['tools', 'allow_always'], ...states.map((state) => [...state, 'tools', 'allow'])].flatMap((list) =>
    itemsAt(data, ...list),
  )
  return [...states, ...grants.map((grant) => [...grant, 'ask'])]
    .flatMap((owner) => itemsAt(data, ...owner, 'notBy').map((item) => ({ owner, item })))
    .filter(({ item }) => slug !== requester && at(data, ...item) === slug)
    .reverse()
}

function removeExclusion(text: string, { owner, item }: { owner: Path; item: Path }) {
  const written = at(dataOf(text), ...owner)
  // An ask that lost its last key must go on asking.
  const empties = owner.at(-1) === 'ask' && keysAt(written).length === 1 && itemsAt(written, 'notBy').length === 1
  return empties ? set(text, owner, true) : remove(text, item, owner.length)
}

export function renameState(slug: string, name: string): Change {
  return (text) => {
    if (keysAt(dataOf(text), 'states').includes(name)) throw new EditError(`There is a state named ${name} already.`)
    const exclusions = exclusionsOf(text, slug).map(({ item }) => item)
    if (name === requester && exclusions.length > 0) {
      throw new EditError('In notBy, requester is the member who started the turn. Choose another name.')
    }
    const mentions = [...routesTo(text, slug).map((path) => ['states', ...path]), ...exclusions]
    const rerouted = mentions.reduce((now, path) => set(now, path, name), text)
    return renameKey(renameKey(rerouted, ['states', slug], name), [...positions, slug], name)
  }
}

export function deleteState(slug: string): Change {
  return (text) => {
    const wholeRoute = (path: Path) => ['states', ...(path.at(-1) === 'to' ? path.slice(0, -1) : path)]
    const unrouted = routesTo(text, slug).reduce((now, path) => remove(now, wholeRoute(path), 2), text)
    const unnamed = exclusionsOf(unrouted, slug).reduce(removeExclusion, unrouted)
    return remove(remove(unnamed, ['states', slug], 1), [...positions, slug])
  }
}

export const moveState =
  (slug: string, x: number, y: number): Change =>
  (text) =>
    set(text, [...positions, slug], [Math.round(x), Math.round(y)])

export const forgetPositions: Change = (text) => remove(text, positions)
