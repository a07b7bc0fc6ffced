export const formatNumber = (n: number) => n.toLocaleString('en')

export const count = (n: number, one: string, many = `${one}s`) => `${formatNumber(n)} ${n === 1 ? one : many}`

/** Amounts below a cent keep two digits that say something. */
export function formatUsd(usd: number) {
  const digits = usd > 0 && usd < 0.01 ? { maximumSignificantDigits: 2 } : {}
  return usd.toLocaleString('en', { style: 'currency', currency: 'USD', ...digits })
}

/** Takes a number from 0 to 1. A share that is nearly none or nearly all is not rounded to those. */
export function formatShare(share: number) {
  if (share > 0 && share < 0.001) return '<0.1%'
  if (share > 0.999 && share < 1) return '>99.9%'
  return share.toLocaleString('en', { style: 'percent', maximumFractionDigits: 1 })
}

const timeUnits = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const

export function formatDuration(milliseconds: number) {
  const [unit, size] = timeUnits.find(([, size]) => milliseconds >= size) ?? ['ms', 1]
  return `${(milliseconds / size).toLocaleString('en', { maximumFractionDigits: size === 1 ? 0 : 1 })} ${unit}`
}

/** Writes a dash for a figure that was not measured. */
export const orDash = (figure: number | undefined, format: (figure: number) => string) => (figure === undefined ? '–' : format(figure))

export function formatBytes(bytes: number) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB']
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1)
  return `${(bytes / 1024 ** power).toLocaleString('en', { maximumFractionDigits: 1 })} ${units[power] ?? ''}`
}

export const shortCommit = (commit: string) => commit.slice(0, 7)

export const capitalize = (text: string) => text.charAt(0).toUpperCase() + text.slice(1)

export const slugify = (name: string) =>
  name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '')
