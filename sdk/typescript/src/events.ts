import { EventSourceParserStream } from 'eventsource-parser/stream'
import { backOff, mayPass } from './retries.js'
import type { Schemas } from './types.js'

/** The manual's page on events has each type's fields. Later releases may add types and fields. */
export interface SessionEvent {
  type: string
  level: 'info' | 'warn'
  ts: number
  /** The number of a stored event. A text fragment is not stored, and has none or 0. */
  seq?: number
  sessionId?: string
  state?: string
  text?: string
  messageId?: string
  firing?: number
  status?: string
  [field: string]: unknown
}

export interface EventOptions {
  /** Begins after the event with this `seq`. By default it begins with the first. */
  after?: number
  /** With false, the stream also ends when the session parks or is postponed. */
  follow?: boolean
  signal?: AbortSignal
}

interface Source {
  open: (after: number) => Promise<ReadableStream<BufferSource> | null>
  describe: () => Promise<Schemas['SessionDetail']>
}

// The server sends a comment every 15 seconds, so a connection that is silent for this long is dead.
const longestSilenceMs = 60_000

/** Gives each stored event once and in order, over as many connections as that takes. */
export async function* streamEvents(source: Source, retries: number, options: EventOptions): AsyncGenerator<SessionEvent, void> {
  const { follow = true, signal } = options
  let { after = 0 } = options
  let failures = 0
  let atRest = false
  for (;;) {
    // The transport has already repeated a request that fails here.
    const body = await source.open(after)
    if (!body) throw new Error('The answer has no body.')
    try {
      for await (const { id, data } of messages(body, () => (failures = 0), signal)) {
        if (id) after = Number(id)
        yield JSON.parse(data) as SessionEvent
      }
    } catch (error) {
      if (!mayPass(error) || failures >= retries) throw error
      await backOff(failures++, error, signal)
      continue
    }
    // A node that stops also ends its streams properly. So the end counts only if the session was at rest before the connection began.
    if (atRest) return
    atRest = isAtRest(await source.describe(), follow)
    if (!atRest) await backOff(failures++, undefined, signal)
  }
}

function isAtRest({ queued, postponed, outcome }: Schemas['SessionDetail'], follow: boolean) {
  return follow ? queued === 0 && outcome !== 'waiting' : queued === 0 || Boolean(postponed)
}

async function* messages(body: ReadableStream<BufferSource>, onLife: () => void, signal?: AbortSignal) {
  const cut = new AbortController()
  const abort = () => cut.abort(signal?.reason)
  let timer: ReturnType<typeof setTimeout> | undefined
  let reading = false
  const watch = () => {
    clearTimeout(timer)
    if (reading) timer = setTimeout(() => cut.abort(new TypeError('The stream has gone silent.')), longestSilenceMs)
  }
  const onComment = () => {
    onLife()
    watch()
  }
  const reader = body
    .pipeThrough(new TextDecoderStream(), { signal: cut.signal })
    .pipeThrough(new EventSourceParserStream({ onComment }))
    .getReader()
  signal?.addEventListener('abort', abort)
  try {
    for (;;) {
      signal?.throwIfAborted()
      reading = true
      watch()
      const { done, value } = await reader.read()
      // The time that the caller spends on an event is not the connection's silence.
      reading = false
      watch()
      if (done) return
      onLife()
      yield value
    }
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener('abort', abort)
    cut.abort()
  }
}
