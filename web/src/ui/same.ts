/** Compares two JSON values, whose keys must be in the same order. */
export const same = (a: unknown, b: unknown) => a === b || JSON.stringify(a) === JSON.stringify(b)
