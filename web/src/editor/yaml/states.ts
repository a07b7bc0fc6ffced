// What the form and the graph change in a workflow.yaml.
import { at, itemsAt, keysAt, listAt, textAt } from './data'
import { remove, renameKey, set } from './edit'
import { conditionsAt, renameInExpressions } from './expressions'
import type { Value } from './render'
import { dataOf, EditError, type Path } from './source'

/** A change of the text, which throws an EditError if it cannot be made. */
export type Change = (text: string) => string

const positions = ['metadata', 'positions']
const keyOrder =
  'type title summary triggers script instructions evidence approvers fields quorum notBy timeout tools skills mounts requires locks before after model budget on_error transitions'.split(
    ' ',
  )

/** In notBy, this is the member who started the turn, and never a state. */
export const requester = 'requester'

/** Sets a value, or without one removes it, along with the lists and mappings that this leaves empty. */
export function setAt(path: Path, value?: Value): Change {
  const inState = path[0] === 'states'
  const later = inState ? keyOrder.slice(keyOrder.indexOf(String(path[2])) + 1) : ['states']
  return (text) => {
    if (value !== undefined) return set(text, path, value, later)
    // Without this list, every state would get all the default tools.
    const isLastGrant = path.join('.') === 'tools.allow_always.0' && listAt(dataOf(text), 'tools', 'allow_always').length === 1
    return isLastGrant ? set(text, ['tools', 'allow_always'], []) : remove(text, path, inState ? 2 : 0)
  }
}

export function appendAt(path: Path, value: Value): Change {
  return (text) => {
    const written = at(dataOf(text), ...path)
    const only = textAt(written)
    return (only ? setAt(path, [only, value]) : setAt([...path, listAt(written).length], value))(text)
  }
}

export const setInState = (slug: string, path: Path, value?: Value) => setAt(['states', slug, ...path], value)
export const appendInState = (slug: string, path: Path, value: Value) => appendAt(['states', slug, ...path], value)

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

/** The paths of all grants and denials of tools. */
export function toolEntriesIn(data: unknown) {
  const lists: Path[] = [
    ...['allow_always', 'forbid_always'].map((list) => ['tools', list]),
    ...keysAt(data, 'states').flatMap((slug) => ['allow', 'forbid'].map((list) => ['states', slug, 'tools', list])),
  ]
  return lists.flatMap((list) => itemsAt(data, ...list))
}

function expressionsIn(data: unknown) {
  const transitions = keysAt(data, 'states').flatMap((slug) => itemsAt(data, 'states', slug, 'transitions'))
  const entries = toolEntriesIn(data).flatMap((entry) => [entry, [...entry, 'ask']])
  return [...transitions, ...entries].flatMap((owner) => conditionsAt(data, ...owner, 'when'))
}

/** The places where a notBy names a state, the last first. The owner is the state or the ask that has the notBy. */
function exclusionsOf(text: string, slug: string) {
  const data = dataOf(text)
  const states = keysAt(data, 'states').map((each): Path => ['states', each])
  return [...states, ...toolEntriesIn(data).map((grant) => [...grant, 'ask'])]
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
    const reworded = renameInExpressions(rerouted, expressionsIn(dataOf(text)), slug, name)
    return renameKey(renameKey(reworded, ['states', slug], name), [...positions, slug], name)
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
