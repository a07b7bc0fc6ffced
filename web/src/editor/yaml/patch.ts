import { same } from '../../ui/same'
import { at } from './data'
import { remove, set } from './edit'
import { isObject, type Value } from './render'
import { dataOf, type Path } from './source'

/** Gives a path a value by changing only what differs, so that the rest keeps its comments and its style. */
export function patch(text: string, path: Path, value: Value | undefined): string {
  const old = at(dataOf(text), ...path)
  if (same(old, value)) return text
  if (value === undefined) return remove(text, path, path.length - 1)
  if (isObject(old) && isObject(value) && Object.keys(value).length > 0) {
    // New keys come first, so that the mapping is never empty on the way.
    const keys = new Set([...Object.keys(value), ...Object.keys(old)])
    return [...keys].reduce((now, key) => patch(now, [...path, key], value[key]), text)
  }
  if (Array.isArray(old) && Array.isArray(value) && value.length > 0) {
    if (old.length <= value.length) return value.reduce<string>((now, item, index) => patch(now, [...path, index], item), text)
    const gone = old.findIndex((item) => !value.some((kept) => same(item, kept)))
    return patch(patch(text, [...path, gone < 0 ? old.length - 1 : gone], undefined), path, value)
  }
  return set(text, path, value)
}
