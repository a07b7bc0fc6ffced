/** Lines `from` up to `to` of the base give way to `lines`. */
interface Hunk {
  from: number
  to: number
  lines: string[]
}

/** Past so many pairs of lines, all between the first and the last change is one hunk. */
const mostPairs = 16_000_000

const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+/g) ?? []

/** The hunks around a longest common subsequence. */
function diff(base: string[], other: string[]): Hunk[] {
  let [start, n, m] = [0, base.length, other.length]
  while (start < Math.min(n, m) && base[start] === other[start]) start++
  while (Math.min(n, m) > start && base[n - 1] === other[m - 1]) [n, m] = [n - 1, m - 1]
  if ((n - start) * (m - start) > mostPairs) return [{ from: start, to: n, lines: other.slice(start, m) }]

  const table = new Uint16Array((n - start + 1) * (m - start + 1))
  const cell = (i: number, j: number) => (i - start) * (m - start + 1) + j - start
  const common = (i: number, j: number) => table[cell(i, j)] ?? 0
  for (let i = n - 1; i >= start; i--) {
    for (let j = m - 1; j >= start; j--)
      table[cell(i, j)] = base[i] === other[j] ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1))
  }
  const hunks: Hunk[] = []
  for (let [i, j] = [start, start]; i < n || j < m; i++, j++) {
    const [from, first] = [i, j]
    while ((i < n || j < m) && (i === n || j === m || base[i] !== other[j])) {
      if (j === m || (i < n && common(i + 1, j) >= common(i, j + 1))) i++
      else j++
    }
    if (i > from || j > first) hunks.push({ from, to: i, lines: other.slice(first, j) })
  }
  return hunks
}

/** Joins two edits of one text. Where both changed the same lines or their neighbours, `mine` and `theirs` each prefer that side. */
export function merge(baseText: string, mineText: string, theirsText: string) {
  const base = linesOf(baseText)
  const sides = [diff(base, linesOf(mineText)), diff(base, linesOf(theirsText))]
  const regions: { from: number; to: number }[] = []
  for (const { from, to } of sides.flat().sort((a, b) => a.from - b.from)) {
    const last = regions.at(-1)
    if (last && from <= last.to) last.to = Math.max(last.to, to)
    else regions.push({ from, to })
  }

  const merged = { mine: '', theirs: '', clashes: [] as { mine: string; theirs: string }[] }
  let at = 0
  for (const { from, to } of [...regions, { from: base.length, to: -1 }]) {
    const [mine, theirs] = sides.map((hunks) => {
      const inside = hunks.filter((hunk) => hunk.from >= from && hunk.to <= to)
      const pieces = inside.flatMap((hunk, i) => [...hunk.lines, ...base.slice(hunk.to, inside[i + 1]?.from ?? to)])
      return inside[0] && base.slice(from, inside[0].from).concat(pieces).join('')
    })
    const untouched = base.slice(at, from).join('')
    merged.mine += untouched + (mine ?? theirs ?? '')
    merged.theirs += untouched + (theirs ?? mine ?? '')
    if (mine !== undefined && theirs !== undefined && mine !== theirs) merged.clashes.push({ mine, theirs })
    at = to
  }
  return merged
}
