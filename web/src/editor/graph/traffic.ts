import type { Schemas } from '../../api'
import { formatNumber } from '../../ui'

/** How many sessions have entered each state of one workflow, and have made each move. */
export interface Traffic {
  states: Schemas['StatsItem'][]
  edges: Schemas['Edge'][]
}

export function visitsTo({ states }: Traffic, slug: string) {
  const { sessions = 0, failed = 0, rejected = 0 } = states.find(({ key }) => key === slug) ?? {}
  return { sessions, failed, rejected }
}

export type Visits = ReturnType<typeof visitsTo>

export const movesAlong = ({ edges }: Traffic, link: { from: string; to: string }) =>
  edges.find(({ from, to }) => from === link.from && to === link.to)?.sessions ?? 0

/** Such as "2 failed, 1 rejected". It is empty if no session ended badly there. */
export const failuresIn = ({ failed, rejected }: Visits) =>
  [failed > 0 && `${formatNumber(failed)} failed`, rejected > 0 && `${formatNumber(rejected)} rejected`].filter(Boolean).join(', ')
