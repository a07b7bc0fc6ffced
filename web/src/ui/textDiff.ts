/** Lines `from` up to `to` of the base give way to `lines`. */
interface Hunk {
  from: number
  to: number
  lines: string[]
}

/** Past so many pairs of lines, all between the first and the last change is one hunk. */
const mostPairs = 16_000_000

export const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+/g) ?? []

/** The hunks around a longest common subsequence. */
export function diff(base: string[], other: string[]): Hunk[] {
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

/** The smallest edits that turn one text into another, with their places in the first. */
export function editsBetween(before: string, after: string) {
  const lines = linesOf(before)
  const starts = [0]
  for (const line of lines) starts.push((starts.at(-1) ?? 0) + line.length)
  return diff(lines, linesOf(after)).map((hunk) => {
    const insert = hunk.lines.join('')
    let [from = 0, to = 0, first, last] = [starts[hunk.from], starts[hunk.to], 0, insert.length]
    while (from < to && first < last && before[from] === insert[first]) [from, first] = [from + 1, first + 1]
    while (from < to && first < last && before[to - 1] === insert[last - 1]) [to, last] = [to - 1, last - 1]
    return { from, to, insert: insert.slice(first, last) }
  })
}
