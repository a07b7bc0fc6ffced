import type { Schemas } from '../api'
import { isBoundTo } from './connectionKinds'

/**
 * Chooses the credential that a secret typed into a connection's form is saved as. Production's credential is bound to its
 * host, so a secret for another host gets a name of its own, and production changes only when the connection is published.
 */
export function planSecret(
  held: Schemas['Credential'][],
  named: string | undefined,
  suggested: string,
  origin: string | undefined,
  tokenOrigin?: string,
) {
  const find = (name: string) => held.find((credential) => credential.name === name)
  const existing = named ? find(named) : undefined
  if (existing && (isBoundTo(existing, origin, tokenOrigin) || !existing.usedIn)) {
    const when = existing.usedIn ? 'at once, in production too' : 'which production does not use'
    return { name: existing.name, replaces: true, explanation: `It replaces the secret of ${existing.name}, ${when}.` }
  }
  const stem = existing ? existing.name.replace(/-\d+$/, '') : (named ?? suggested)
  let name = existing?.name ?? stem
  for (let number = 2; find(name); number++) name = `${stem}-${number}`
  const kept = existing ? ` Production keeps ${existing.name} until you publish.` : ''
  return { name, replaces: false, explanation: `It is saved as the new credential ${name}.${kept}` }
}
