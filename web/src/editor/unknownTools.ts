import type { Schemas } from '../api'
import { dataOf, lineStart, offsetOf, type Path } from './yaml/source'
import { at, itemsAt, keysAt, textAt } from './yaml/states'

/** The server checks these itself, against the draft's workflows. */
const delegates = /^archmax_(workflow|start)_/

/** Finds the grants and denials whose tool does not exist. Only the tool servers know theirs, so the server's check leaves this out. */
export function unknownTools(text: string, file: string, names: Schemas['Completions']): Schemas['Diagnostic'][] {
  const data = dataOf(text)
  const known = new Set(['*', ...names.tools, ...names.controls])
  const lists: Path[] = [
    ...['allow_always', 'forbid_always'].map((list) => ['tools', list]),
    ...keysAt(data, 'states').flatMap((slug) => ['allow', 'forbid'].map((list) => ['states', slug, 'tools', list])),
  ]
  return lists
    .flatMap((list) => itemsAt(data, ...list))
    .flatMap((path) => {
      const tool = textAt(data, ...path) || textAt(at(data, ...path), 'tool')
      const offset = offsetOf(text, path)
      const unlisted = names.warnings.length > 0 && tool.includes('__')
      if (!tool || known.has(tool) || delegates.test(tool) || unlisted || offset === undefined) return []
      const start = Math.max(offset, text.indexOf(tool, offset))
      return {
        severity: 'warning',
        code: 'tool.missing',
        message: `There is no tool named ${tool}. Check its spelling, or add the connection or kit that has it.`,
        file,
        line: text.slice(0, start).split('\n').length,
        column: Array.from(text.slice(lineStart(text, start), start)).length + 1,
      }
    })
}
