import { type EventOptions, type SessionEvent, streamEvents } from './events.js'
import { paginate } from './paging.js'
import type { operations } from './schema.js'
import { type Api, bodyOf, type Schemas } from './types.js'
import { encodeFiring, type Files } from './uploads.js'

export interface FiringOptions<Wait extends boolean> {
  /** Waits for the outcome. The answer is still a receipt if the session has to wait for a service. */
  wait?: Wait
  /** By default each call makes its own. Give one to repeat a call safely after your own program has restarted. */
  idempotencyKey?: string
  signal?: AbortSignal
}

export interface FiringWithFiles<Wait extends boolean> extends FiringOptions<Wait> {
  files?: Files
}

export type Answer<Wait extends boolean> = Promise<Wait extends true ? Schemas['Outcome'] | Schemas['Receipt'] : Schemas['Receipt']>

type SessionFilter = Omit<NonNullable<operations['listSessions']['parameters']['query']>, 'cursor'>

const root = '/agents/{slug}/environments/{name}'
const one = `${root}/sessions/{id}` as const

/** The sessions of one environment of an agent. */
export class Environment {
  readonly #api: Api
  readonly #place: { slug: string; name: string }
  readonly #retries: number

  constructor(api: Api, place: { slug: string; name: string }, retries: number) {
    this.#api = api
    this.#place = place
    this.#retries = retries
  }

  /** Sends a message to a new session, or to the one that `sessionId` names. */
  start<Wait extends boolean = false>(body: Schemas['Start'], options?: FiringWithFiles<Wait>): Answer<Wait> {
    return bodyOf(this.#api.POST(`${root}/sessions`, { body, ...this.#firing({}, options) })) as Answer<Wait>
  }

  /** Sends a message to a thread. The messages of one thread share a session. */
  chat<Wait extends boolean = false>(workflow: string, body: Schemas['ChatMessage'], options?: FiringWithFiles<Wait>): Answer<Wait> {
    return bodyOf(this.#api.POST(`${root}/chat/{workflow}`, { body, ...this.#firing({ workflow }, options) })) as Answer<Wait>
  }

  /** Answers a pending decision, or votes on it. */
  decide<Wait extends boolean = false>(id: string, body: Schemas['Choice'], options?: FiringOptions<Wait>): Answer<Wait> {
    return bodyOf(this.#api.POST(`${one}/decide`, { body, ...this.#firing({ id }, options) })) as Answer<Wait>
  }

  /** Talks to a session that awaits a decision. */
  reply<Wait extends boolean = false>(id: string, body: Schemas['Remark'], options?: FiringOptions<Wait>): Answer<Wait> {
    return bodyOf(this.#api.POST(`${one}/reply`, { body, ...this.#firing({ id }, options) })) as Answer<Wait>
  }

  /** Wakes a session that waits for input. */
  deliver<Wait extends boolean = false>(id: string, body: Schemas['Delivery'], options?: FiringWithFiles<Wait>): Answer<Wait> {
    return bodyOf(this.#api.POST(`${one}/deliver`, { body, ...this.#firing({ id }, options) })) as Answer<Wait>
  }

  /** Ends a running or parked session. */
  cancel<Wait extends boolean = false>(id: string, options?: FiringOptions<Wait>): Answer<Wait> {
    return bodyOf(this.#api.POST(`${one}/cancel`, this.#firing({ id }, options))) as Answer<Wait>
  }

  /** Rates a session from 0 to 1. It replaces the caller's earlier rating. */
  feedback(id: string, body: Schemas['Rating']): Promise<Schemas['Feedback']> {
    return bodyOf(this.#api.POST(`${one}/feedback`, { body, params: { path: { ...this.#place, id } } }))
  }

  session(id: string, signal?: AbortSignal): Promise<Schemas['SessionDetail']> {
    return bodyOf(this.#api.GET(one, { params: { path: { ...this.#place, id } }, signal }))
  }

  /** Gives every session that fits, newest first. `limit` is the size of a page. */
  sessions(filter: SessionFilter = {}): AsyncGenerator<Schemas['SessionSummary'], void> {
    return paginate((cursor) => this.#api.GET(`${root}/sessions`, { params: { path: this.#place, query: { ...filter, cursor } } }))
  }

  /** Gives the caller's own chats, newest first. */
  chats(): AsyncGenerator<Schemas['Conversation'], void> {
    return paginate((cursor) => this.#api.GET(`${root}/chats`, { params: { path: this.#place, query: { cursor } } }))
  }

  /** Gives a session's files. A tenant gets only those that the agent hands over. */
  files(id: string): AsyncGenerator<Schemas['StoredFile'], void> {
    return paginate((cursor) => this.#api.GET(`${one}/files`, { params: { path: { ...this.#place, id }, query: { cursor } } }))
  }

  async download(id: string, path: string): Promise<Blob> {
    const params = { path: { ...this.#place, id, path } }
    // openapi-fetch gives no body for an empty file.
    return (await this.#api.GET(`${one}/files/{path}`, { params, parseAs: 'blob' })).data ?? new Blob()
  }

  /** Streams a session's events until it ends, and goes on after a dropped connection. */
  events(id: string, options: EventOptions = {}): AsyncGenerator<SessionEvent, void> {
    const { follow, signal } = options
    const open = (after: number) => {
      const params = { path: { ...this.#place, id }, query: { follow }, header: { 'Last-Event-ID': String(after) } }
      return bodyOf(this.#api.GET(`${one}/events`, { params, signal, parseAs: 'stream' }))
    }
    return streamEvents({ open, describe: () => this.session(id, signal) }, this.#retries, options)
  }

  #firing<Path extends object>(path: Path, { wait, idempotencyKey, files, signal }: FiringWithFiles<boolean> = {}) {
    // The server takes an empty key as none, and a repeat would then fire again.
    if (idempotencyKey?.trim() === '') throw new RangeError('The idempotency key is empty.')
    return {
      params: { path: { ...this.#place, ...path }, query: { wait }, header: { 'Idempotency-Key': idempotencyKey ?? newKey() } },
      bodySerializer: (fields: object | undefined) => encodeFiring(fields, files),
      signal,
    }
  }
}

// crypto.randomUUID is missing on a page without TLS.
function newKey() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('')
}
