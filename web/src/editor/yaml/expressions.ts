// Where a workflow and its invariants have expressions, and how those name a state.
import { itemsAt, textAt } from './data'
import { set } from './edit'
import { dataOf, isWrittenOut, type Path } from './source'

/** The paths of the expressions in one condition, or in a list of them. */
export function conditionsAt(data: unknown, ...path: Path): Path[] {
  return [[...path, 'that'], ...itemsAt(data, ...path).flatMap((condition) => [condition, [...condition, 'that']])]
}

const root = String.raw`(?<![\w.]|\.\?)decisions\s*`
// Comments and strings are matched too, so that nothing within them is taken for a lookup.
const parts = new RegExp(
  [
    String.raw`//.*`,
    String.raw`(?<quote>'''|"""|'|")(?<string>(?:\\.|[^\\])*?)\k<quote>`,
    String.raw`\bhas\(\s*${root}\.\s*(?<tested>\w+)\s*\)`,
    String.raw`${root}\.(?<optional>\??)\s*(?<selected>\w+)`,
  ].join('|'),
  'g',
)
const [beforeKey, afterKey] = [new RegExp(String.raw`${root}\[\??\s*$`), /^\s*in\s+decisions\b(?!\s*[.[])/]

/** Renames a state wherever an expression looks up its decision. */
export function renameDecision(expression: string, slug: string, name: string) {
  const followsADot = /^(?!(in|true|false|null)$)[a-z][a-z0-9]*$/.test(name)
  let [renamed, end] = ['', 0]
  for (const { 0: found, index, groups = {} } of expression.matchAll(parts)) {
    const { quote = '', string, tested, optional = '', selected } = groups
    const isKey = beforeKey.test(expression.slice(0, index)) || afterKey.test(expression.slice(index + found.length))
    renamed += expression.slice(end, index)
    if (string === slug && isKey) renamed += quote + name + quote
    else if (tested === slug) renamed += followsADot ? `has(decisions.${name})` : `('${name}' in decisions)`
    else if (selected === slug) renamed += followsADot ? `decisions.${optional}${name}` : `decisions[${optional}'${name}']`
    else renamed += found
    end = index + found.length
  }
  return renamed + expression.slice(end)
}

/** Renames a state in the expressions at some paths. One that an alias stands for changes with its anchor. */
export function renameInExpressions(text: string, paths: Path[], slug: string, name: string) {
  const data = dataOf(text)
  return paths.reduce((now, path) => {
    const written = textAt(data, ...path)
    const renamed = renameDecision(written, slug, name)
    return renamed !== written && isWrittenOut(now, path) ? set(now, path, renamed) : now
  }, text)
}
