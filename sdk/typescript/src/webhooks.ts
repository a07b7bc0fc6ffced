import { Webhook } from 'standardwebhooks'

export { WebhookVerificationError } from 'standardwebhooks'

/** The manual's page on notifications has the further keys of each type's `data`. */
export interface WebhookEvent {
  type: string
  timestamp: string
  data: { agent: string; environment: string; url: string; workflow?: string; sessionId?: string; [key: string]: unknown }
}

/**
 * Gives the event in a request that the server signed. The body must be as it arrived, not parsed and encoded again.
 * It throws a `WebhookVerificationError` if the signature is wrong, or its time is more than five minutes off.
 */
export function verifyWebhook(
  secret: string,
  body: string | Uint8Array,
  headers: Headers | Record<string, string | string[] | undefined>,
): WebhookEvent {
  const entries = headers instanceof Headers ? [...headers] : Object.entries(headers)
  const texts = Object.fromEntries(entries.map(([name, value = '']) => [name, [value].flat().join(' ')]))
  return new Webhook(secret).verify(body, texts) as WebhookEvent
}
