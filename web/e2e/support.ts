import { expect, type APIRequestContext } from '@playwright/test'
import type { Member, Schemas, Script } from './harness'

export const supportFile = 'workflows/support/workflow.yaml'

export const supportWorkflow = `title: Support
states:
  triage:
    triggers: { manual: { requires: [shop] } }
    instructions: Sort the request.
    transitions:
      - { to: answer, description: It is a question. }
      - { to: approve, description: It asks for money. }
  approve:
    type: human
    title: Refund approval
    instructions: Pay it?
    evidence: [ledger/orders.csv]
    transitions: [{ to: answer, description: Pay it }]
  answer:
    instructions: Answer.
`

/** The scripted model fails on a parcel that is lost, and asks a person about a refund. */
export const supportScript: Script = ({ messages }) => {
  const said = JSON.stringify(messages)
  if (said.includes('It is sorted')) return { say: 'This is a scripted answer.' }
  if (said.includes('parcel is lost'))
    return { tool: 'archmax_raise', args: { code: 'untraceable', reason: 'The carrier has no record of it.' } }
  return { tool: 'archmax_advance', args: { to: said.includes('Refund ORD') ? 'approve' : 'answer', reason: 'It is sorted' } }
}

/** A published agent whose sessions complete, fail or wait for a decision, as their first message says. */
export async function createSupport(owner: Member, modelUrl: string, client: APIRequestContext) {
  const agent = await owner.createAgent('Support', { template: 'blank' })
  await owner.save(agent.env, { [supportFile]: supportWorkflow })
  await owner.call(`PUT ${agent.env}/storage/ledger/orders.csv`, 'order,total\n1,20\n')
  await owner.connectModel(agent.env, modelUrl)
  await owner.publish(agent.env)
  const start = { workflow: 'support', mode: 'production', variables: { shop: 'north' } }
  const post = async <T>(path: string, bearer: string, data: object) => {
    const response = await client.post(`/api/v1${path}`, { headers: { Authorization: `Bearer ${bearer}` }, data })
    await expect(response).toBeOK()
    return (await response.json()) as T
  }
  return {
    ...agent,
    ask: (sessionId: string, message: string, more: Partial<Schemas['Start']> = {}) =>
      owner.call(`POST ${agent.env}/sessions?wait=true`, { ...start, sessionId, message, ...more }),
    /** Gives the id of the tenant's session. */
    askAsTenant: async (tenantId: string, message: string) => {
      const { key = '' } = await owner.call<Schemas['APIKey']>('POST /api-keys', { name: tenantId })
      const { token } = await post<Schemas['TenantSession']>('/tenant-sessions', key, { agent: agent.slug, environment: 'main', tenantId })
      return (await post<Schemas['Outcome']>(`${agent.env}/sessions?wait=true`, token, { ...start, message })).sessionId
    },
  }
}
