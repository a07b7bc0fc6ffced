// Spend and sessions are counted by UTC day, written as 2026-01-31.
const dayOf = (time: number) => new Date(time).toISOString().slice(0, 10)

export const today = () => dayOf(Date.now())

export const firstOfMonth = () => `${today().slice(0, 8)}01`

/** Oldest first, ending with today. */
export const lastDays = (length: number) => Array.from({ length }, (_, i) => dayOf(Date.now() - (length - 1 - i) * 86_400_000))

/** The choices of a period picker, as numbers of days. */
export const periods = ['7', '30', '90'].map((value) => ({ value, label: `${value} days` }))
