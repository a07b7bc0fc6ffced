import { Client } from '@archmax/client'

async function askForToken() {
  const response = await fetch('/token', { method: 'POST' })
  if (!response.ok) throw new Error('The chat is not available now. Please try again.')
  return response.json()
}

/** Gives the visitor's own view of the agent, with a token that is renewed before it runs out. */
export async function connect() {
  const marginMs = 60_000
  let granted = await askForToken()
  const token = async () => {
    if (Date.parse(granted.expiresAt) - Date.now() < marginMs) granted = await askForToken()
    return granted.token
  }
  const agent = new Client({ server: granted.server, token }).environment(granted.agent, granted.environment)
  return { agent, workflow: granted.workflow }
}
