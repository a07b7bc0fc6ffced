import { diff, linesOf } from '../../ui/textDiff'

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
