// Reads the data of a file that may be half typed, and so of any shape.
import type { Path } from './source'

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
