export const formatNumber = (n: number) => n.toLocaleString('en')

export const count = (n: number, one: string, many = `${one}s`) => `${formatNumber(n)} ${n === 1 ? one : many}`

/** Amounts below a cent keep two digits that say something. */
export function formatUsd(usd: number) {
  const digits = usd > 0 && usd < 0.01 ? { maximumSignificantDigits: 2 } : {}
  return usd.toLocaleString('en', { style: 'currency', currency: 'USD', ...digits })
}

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
