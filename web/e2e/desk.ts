import type { Member } from './harness'

const workflow = `title: Answer a ticket
states:
  answer:
    triggers:
      ticket: { type: webhook, message: text }
      morning: { type: schedule, cron: "0 9 * * 1-5", timezone: Europe/Berlin }
      ask: { type: mcp, description: Answers a question. }
      chat:
    instructions: Answer the question.
`

/** A published agent with each kind of trigger, a skill, a Storage folder and a rated model. */
export async function createDesk(owner: Member, modelUrl: string, name = 'Help Desk') {
  const agent = await owner.createAgent(name, { template: 'invoices' })
  await owner.save(agent.env, { 'workflows/tickets/workflow.yaml': workflow })
  await owner.connectModel(agent.env, modelUrl)
  await owner.publish(agent.env, 'Answer tickets')
  await owner.call(`PUT ${agent.env}/storage/ledger/orders.csv`, 'order,total\n1,20\n')
  return agent
}
