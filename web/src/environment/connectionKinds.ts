import { Brain, Cloud, Globe, ShieldCheck, Wrench } from 'lucide-react'
import type { Schemas } from '../api'

export type Keys = Schemas['ConnectionKeys']

export const kinds = {
  llm: { icon: Brain, label: 'Model provider', about: 'An OpenAI-compatible or Anthropic endpoint.' },
  mcp: { icon: Wrench, label: 'MCP server', about: 'Tools that states can be granted.' },
  openapi: { icon: Globe, label: 'REST API', about: 'Operations of an OpenAPI document, as tools.' },
  s3: { icon: Cloud, label: 'S3 bucket', about: 'Files for remote mounts.' },
  access: { icon: ShieldCheck, label: 'Access guard', about: 'Checks who calls a webhook.' },
}

/** Where a connection sends its credential. A guard sends it nowhere. */
export const addressOf = ({ baseUrl, url, endpoint }: Keys) => baseUrl ?? url ?? endpoint

export function originOf(keys: Keys) {
  const address = URL.parse(addressOf(keys)?.trim() ?? '')
  return address?.protocol.startsWith('http') ? address.origin : undefined
}

/** Where a connection with OAuth sends its credential. Only the tokens go to its own origin. */
export const tokenOriginOf = ({ oauth }: Keys) => URL.parse(oauth?.tokenUrl ?? '')?.origin

/** Whether a credential is bound to these origins. Without a token origin of its own, it goes to its origin. */
export function isBoundTo(credential: Schemas['Credential'], origin: string | undefined, tokenOrigin: string | undefined) {
  const own = URL.parse(credential.origin ?? '')?.origin
  return own === origin && (!tokenOrigin || tokenOrigin === (URL.parse(credential.tokenOrigin ?? '')?.origin ?? own))
}
