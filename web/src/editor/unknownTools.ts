import type { Schemas } from '../api'
import { textAt } from './yaml/data'
import { dataOf, lineStart, offsetOf } from './yaml/source'
import { toolEntriesIn } from './yaml/states'

/** The server checks these itself, against the draft's workflows. */
const delegates = /^archmax_(workflow|start)_/

/** Finds the grants and denials whose tool does not exist. Only the tool servers know theirs, so the server's check leaves this out. */
export function unknownTools(text: string, file: string, names: Schemas['Completions']): Schemas['Diagnostic'][] {
  const data = dataOf(text)
  const known = new Set(['*', ...names.tools, ...names.controls])
  return toolEntriesIn(data).flatMap((path) => {
    const tool = textAt(data, ...path) || textAt(data, ...path, 'tool')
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
