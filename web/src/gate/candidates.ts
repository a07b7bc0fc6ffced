import { environmentHref, useEnvironment, type Schemas } from '../api'

export type Review = Schemas['Review']
export type Check = Schemas['CheckResult']

export const candidateHref = (slug: string, name: string, id: string) => `${environmentHref(slug, name)}/gate/${id}`

export const useMayGate = () => useEnvironment().agent.permissions.includes('agent:gate')

export const isOpen = ({ status }: Check) => status !== 'passed' && status !== 'skipped'

/** How soon to ask for a review again: checks end, and other members sign. */
export const pace = (review?: Review) => (review?.checks.some(({ status }) => status === 'running') ? 1000 : !!review?.blocked && 5000)

export const titleOf = ({ way, source = '' }: Schemas['CandidateSummary']) =>
  ({
    publish: 'Publish of the draft',
    promote: `Promote from ${source}`,
    push: 'Git push',
    branch: `Change to the branch ${source}`,
    kit: source ? `Link to the kit ${source}` : 'Unlinking of the kit',
  })[way]
