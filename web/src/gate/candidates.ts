import { environmentHref, useEnvironment, type Schemas } from '../api'

export type Review = Schemas['Review']
export type Check = Schemas['CheckResult']

export const candidateHref = (slug: string, name: string, id: string) => `${environmentHref(slug, name)}/gate/${id}`

export const useMayGate = () => useEnvironment().agent.permissions.includes('agent:gate')

export const isOpen = ({ status }: Check) => status !== 'passed' && status !== 'skipped'

/** How soon to ask for a review again: checks end, other members sign, and an edit outdates a stored candidate. */
export const pace = (review?: Review) =>
  review?.checks.some(({ status }) => status === 'running') ? 1000 : !!(review?.blocked || review?.commit) && 5000

/** An enforced gate withholds tools until a widening is approved, even if it does not ask for that before a release. */
export const awaitsApproval = ({ gate, checks, override, outdated }: Review) =>
  gate.mode === 'enforce' && !override && !outdated && checks.some((check) => check.name === 'approval' && isOpen(check))

export const titleOf = ({ way, source = '' }: Schemas['CandidateSummary']) =>
  ({
    publish: 'Publish of the draft',
    promote: `Promote from ${source}`,
    push: 'Git push',
    branch: `Change to the branch ${source}`,
    kit: source ? `Link to the kit ${source}` : 'Unlinking of the kit',
    descendant: `Use of inherited credentials in ${source}`,
    'kit-edit': `Change to the kit ${source}`,
    terminal: 'Change to the terminal',
    parent: source ? `Change to what it inherits from ${source}` : 'Removal of the parent',
  })[way]
