// Spend is counted by UTC day, written as 2026-01-31.
const dayOf = (time: number) => new Date(time).toISOString().slice(0, 10)

export const today = () => dayOf(Date.now())

export const firstOfMonth = () => `${today().slice(0, 8)}01`

/** Oldest first, ending with today. */
export const lastDays = (length: number) => Array.from({ length }, (_, i) => dayOf(Date.now() - (length - 1 - i) * 86_400_000))
