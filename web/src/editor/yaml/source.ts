import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  parseDocument,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml'

export type Path = (string | number)[]
export type Collection = YAMLMap | YAMLSeq

/** Says why a form cannot make a change that the text could. */
export class EditError extends Error {}

let last: { text: string; document: Document } | undefined

/** Parses a text once, however often it is asked for in a row. */
export function parsed(text: string) {
  if (last?.text !== text) last = { text, document: parseDocument(text, { keepSourceTokens: true }) }
  return last.document
}

/** Gives a text's data, or nothing if it is not YAML. */
export function dataOf(text: string): unknown {
  try {
    return parsed(text).errors.length > 0 ? undefined : parsed(text).toJS()
  } catch {
    return undefined // an alias without its anchor
  }
}

/** One key of a mapping, or one item of a list. */
export interface Slot {
  parent: Collection
  index: number
  key?: Node
  value?: Node
}

export function slotsOf(parent: Collection): Slot[] {
  return parent.items.map((item, index) => {
    const { key, value } = isMap(parent) ? (item as Pair) : { key: undefined, value: item }
    return { parent, index, key: isNode(key) ? key : undefined, value: isNode(value) ? value : undefined }
  })
}

export const nameOf = (slot: Slot) => (isScalar(slot.key) ? String(slot.key.value) : slot.index)

/** Follows a path as far as the text has it. */
export function follow(text: string, path: Path) {
  const slots: Slot[] = []
  let node: unknown = parsed(text).contents
  for (const step of path) {
    if (isAlias(node)) throw new EditError(`This is shared through the alias *${node.source}. Change it in the YAML.`)
    const slot = isMap(node) || isSeq(node) ? slotsOf(node).find((each) => nameOf(each) === step) : undefined
    if (!slot) break
    slots.push(slot)
    node = slot.value
  }
  return { slots, node, rest: path.slice(slots.length) }
}

export const rangeOf = (node?: Node) => node?.range ?? ([0, 0, 0] as const)
export const lineStart = (text: string, at: number) => text.slice(0, at).lastIndexOf('\n') + 1
export const lineEnd = (text: string, at: number) => (text.includes('\n', at) ? text.indexOf('\n', at) : text.length)
export const indentAt = (text: string, at: number) => ' '.repeat(at - lineStart(text, at))
export const isEmpty = (node?: Node) => rangeOf(node)[0] === rangeOf(node)[1]

/** Where a slot starts: at its key, its dash or its value. */
export function startOf(slot: Slot) {
  const token = slot.parent.srcToken
  const dash = token?.type === 'block-seq' ? token.items[slot.index]?.start.find((each) => each.type === 'seq-item-ind') : undefined
  return dash?.offset ?? rangeOf(slot.key ?? slot.value)[0]
}

/** Where a slot's content ends, ahead of any comment or blank line. */
export function endOf(text: string, slot: Slot): number {
  const { key, value } = slot
  const inner = (isMap(value) || isSeq(value)) && !value.flow ? slotsOf(value).at(-1) : undefined
  if (inner) return endOf(text, inner)
  if (!isEmpty(value)) return text.slice(0, rangeOf(value)[1]).trimEnd().length
  if (!key) return startOf(slot) + 1
  return rangeOf(key)[1] + (/^[ \t]*:/.exec(text.slice(rangeOf(key)[1]))?.[0].length ?? 0)
}

/** Gives where a path's key or item starts, if the text has it and no alias stands for it. */
export function offsetOf(text: string, path: Path) {
  try {
    const { slots, rest } = follow(text, path)
    const slot = slots.at(-1)
    return slot && rest.length === 0 ? startOf(slot) : undefined
  } catch {
    return undefined
  }
}

/** Whether the text has a path's value itself, and no alias stands for it. */
export const isWrittenOut = (text: string, path: Path) => offsetOf(text, path) !== undefined && !isAlias(follow(text, path).node)
