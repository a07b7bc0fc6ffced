// Edits that splice the text, so that every comment and untouched line stays as it was written.
import { isMap, isScalar, isSeq, type Node } from 'yaml'
import { blockEntry, flowEntry, inline, literal, type Value } from './render'
import {
  type Collection,
  dataOf,
  EditError,
  endOf,
  follow,
  indentAt,
  isEmpty,
  lineEnd,
  lineStart,
  nameOf,
  type Path,
  rangeOf,
  type Slot,
  slotsOf,
  startOf,
} from './source'

const splice = (text: string, from: number, to: number, insert = '') => text.slice(0, from) + insert + text.slice(to)
const isBlock = (node?: Node) => (isMap(node) || isSeq(node)) && !node.flow
const nested = (path: Path, value: Value) =>
  path.reduceRight<Value>((inner, step) => (typeof step === 'number' ? [inner] : { [step]: inner }), value)

function checked(text: string) {
  if (dataOf(text) === undefined) throw new EditError('The form cannot make this change here. Make it in the YAML.')
  return text
}

/** Sets a value, and makes the way to it. An index past a list's end appends. A new key goes ahead of the first of `before` that exists. */
export function set(text: string, path: Path, value: Value, before: Path = []) {
  const { slots, node, rest } = follow(text, path)
  const [step, ...deeper] = rest
  const slot = slots.at(-1)
  if (step !== undefined && (typeof step === 'number' ? isSeq(node) : isMap(node))) {
    return checked(add(text, node as Collection, step, nested(deeper, value), before))
  }
  if (!slot) throw new EditError('The file must be a mapping with the key states.')
  return checked(replace(text, slot, nested(rest, value)))
}

/** Adds an item to a file that is a list, or is still empty. */
export function append(text: string, value: Value) {
  const list = dataOf(text)
  if (list === null) return `${text.replace(/[^\n]$/, '$&\n')}- ${inline(value)}\n`
  if (!Array.isArray(list)) throw new EditError('The file is not a list. Fix it in the YAML first.')
  return set(text, [list.length], value)
}

function replace(text: string, slot: Slot, value: Value) {
  const [start, end, from] = [startOf(slot), endOf(text, slot), rangeOf(slot.value)[0]]
  const indent = indentAt(text, start)
  const wasLiteral = isScalar(slot.value) && slot.value.type?.startsWith('BLOCK')
  if (slot.parent.flow && slot.value?.anchor) return splice(text, from, end, inline(value, true))
  if (slot.parent.flow) return splice(text, start, end, slot.key ? flowEntry(String(nameOf(slot)), value) : inline(value, true))

  // A comment after a block scalar would become a part of its text, so it goes behind the header.
  const comment = wasLiteral ? (/\s+#.*/.exec(text.slice(from, lineEnd(text, from)))?.[0] ?? '') : text.slice(end, lineEnd(text, end))
  const wantsLiteral = typeof value === 'string' && (value.includes('\n') || wasLiteral)
  const block = wantsLiteral ? literal(value, (wasLiteral && /\n( +)\S/.exec(text.slice(from, end))?.[1]) || indent + '  ') : undefined
  if (isEmpty(slot.value) || isBlock(slot.value) || (typeof value === 'object' && isScalar(slot.value))) {
    const entry = slot.key ? blockEntry(String(nameOf(slot)), value, indent) : `- ${inline(value)}`
    return splice(
      text,
      start,
      lineEnd(text, end),
      entry.replace(/$/m, () => comment),
    )
  }
  return splice(text, from, lineEnd(text, end), block ? `${block.header}${comment}\n${block.body}` : inline(value) + comment)
}

function add(text: string, parent: Collection, step: string | number, value: Value, before: Path) {
  const slots = slotsOf(parent)
  const [first, last] = [slots[0], slots.at(-1)]
  if (parent.flow || !first || !last) {
    const entry = typeof step === 'number' ? inline(value, true) : flowEntry(step, value)
    if (last) return splice(text, endOf(text, last), endOf(text, last), `${isEmpty(last.value) ? ' ' : ''}, ${entry}`)
    return splice(text, rangeOf(parent)[0], rangeOf(parent)[1], isMap(parent) ? `{ ${entry} }` : `[${entry}]`)
  }
  const indent = indentAt(text, startOf(first))
  const next = slots.findIndex((slot) => before.includes(nameOf(slot)))
  const entry = typeof step === 'number' ? listItem(value, indent, isBlock(last.value)) : blockEntry(step, value, indent)
  if (next === 0) return splice(text, startOf(first), startOf(first), `${entry}\n${indent}`)
  const previous = slots[next - 1] ?? last
  const at = lineEnd(text, endOf(text, previous))
  const earlier = slots[previous.index - 1]
  const spaced = earlier && /\n\s*\n/.test(text.slice(endOf(text, earlier), startOf(previous)))
  return splice(text, at, at, `${spaced ? '\n' : ''}\n${indent}${entry}`)
}

function listItem(value: Value, indent: string, asBlock: boolean) {
  if (!asBlock || typeof value !== 'object' || value === null || Array.isArray(value)) return `- ${inline(value)}`
  const entries = Object.entries(value).map(([key, item]) => blockEntry(key, item, indent + '  '))
  return `- ${entries.join(`\n${indent}  `)}`
}

/** Removes a key or an item, and with it the parents that it leaves empty, but for the first `kept` steps of the path. */
export function remove(text: string, path: Path, kept = 0) {
  const { slots, rest } = follow(text, path)
  while (slots.length > kept + 1 && slots.at(-1)?.parent.items.length === 1) slots.pop()
  const slot = slots.at(-1)
  if (!slot || rest.length > 0) return text
  const siblings = slotsOf(slot.parent)
  const [start, end, previous, next] = [startOf(slot), endOf(text, slot), siblings[slot.index - 1], siblings[slot.index + 1]]
  const [from, to] = [lineStart(text, start), lineEnd(text, end)]
  const startsLine = text.slice(from, start).trim() === ''
  if (startsLine && /^\s*,?\s*(#.*)?$/.test(text.slice(end, to))) {
    // Of the blank lines around it, one is enough.
    const doubled = text.slice(0, from).endsWith('\n\n') && (text[to + 1] ?? '\n') === '\n'
    return checked(splice(text, doubled ? from - 1 : from, to + 1))
  }
  if (next) return checked(splice(text, start, startOf(next)))
  return checked(splice(text, previous ? endOf(text, previous) : start, end, previous && isEmpty(previous.value) ? ' ' : ''))
}

/** Gives a key another name. */
export function renameKey(text: string, path: Path, name: string) {
  const { slots, rest } = follow(text, path)
  const key = rest.length === 0 ? slots.at(-1)?.key : undefined
  return key ? checked(splice(text, rangeOf(key)[0], rangeOf(key)[1], inline(name, true))) : text
}
