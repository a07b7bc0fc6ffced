import { visible } from '../sessions/DecisionTerms'

/** Tells a decision from others with the same title by the first values that it is about. */
export function aboutValues(values: unknown) {
  const entries = values instanceof Object ? Object.entries(values) : []
  return entries
    .filter(([, value]) => ['string', 'number'].includes(typeof value))
    .slice(0, 4)
    .map(([name, value]) => `${name} ${visible(String(value)).slice(0, 60)}`)
    .join(' · ')
}
