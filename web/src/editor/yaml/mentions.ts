// Where the other files of a workflow name its states.
import { at, itemsAt, listAt } from './data'
import { set } from './edit'
import { conditionsAt, renameInExpressions } from './expressions'
import { dataOf, type Path } from './source'

function inInvariants(rules: unknown) {
  return listAt(rules).flatMap((_, rule): Path[] => [
    ...itemsAt(rules, rule, 'onlyIn'),
    [rule, 'onlyAfter', 'state'],
    ...listAt(rules, rule, 'onlyAfter').map((_, choice) => [rule, 'onlyAfter', choice, 'state']),
  ])
}

function expressionsIn(rules: unknown) {
  return listAt(rules).flatMap((_, rule): Path[] => [
    ...conditionsAt(rules, rule, 'when'),
    ...conditionsAt(rules, rule, 'require'),
    [rule, 'limit', 'sum'],
    [rule, 'limit', 'by'],
  ])
}

function inCase(data: unknown) {
  const steps = listAt(data, 'steps')
  return steps.flatMap((_, step): Path[] => {
    // The answer about a call is approve or reject, whatever the states are called.
    const parked = steps.slice(0, step).findLast((earlier) => at(earlier, 'parked') ?? at(earlier, 'decide'))
    const decides = at(parked, 'parked', 'tool') === undefined ? [['decide', 'to']] : []
    return [['reachedState'], ['parked', 'state'], ['trail', 'to'], ...decides].map((path) => ['steps', step, ...path])
  })
}

/** Renames a state in the text of a case, or of the invariants. */
export function renameMentions(text: string, slug: string, name: string) {
  const data = dataOf(text)
  const paths = Array.isArray(data) ? inInvariants(data) : inCase(data)
  const renamed = paths.filter((path) => at(data, ...path) === slug).reduce((now, path) => set(now, path, name), text)
  return renameInExpressions(renamed, expressionsIn(data), slug, name)
}
