import { decodeText } from '../../api/files'
import { api, encodePath, envRoute, hashOf, hasStatus, request, type Schemas } from '../../api'
import { createStore } from '../../ui/store'
import { merge } from './merge'
import { asWritten, plain, type Stored } from './text'

export interface Buffer {
  /** What the text was edited from. A new file has none. */
  base?: Stored
  text: string
  /** Someone else's save was merged into unsaved edits. */
  merged?: boolean
  /** The last change of the text came from someone else's save. */
  foreign?: boolean
  /** Set while the draft has changed the same lines, or without `stored` has deleted the file. */
  conflict?: { stored?: Stored }
}

export const isDirty = ({ base, text }: Buffer) => !base || text !== plain(base.raw)

/** Brings in what the draft holds now, and loses no edit. */
function updated(buffer: Buffer | undefined, stored?: Stored): Buffer | undefined {
  if (buffer && buffer.base?.hash === stored?.hash) return { base: stored, text: buffer.text }
  if (!buffer || !isDirty(buffer)) return stored && { base: stored, text: plain(stored.raw), foreign: true }
  const merged = stored?.raw === undefined ? undefined : merge(plain(buffer.base?.raw), buffer.text, plain(stored.raw))
  return merged?.clashes.length === 0
    ? { base: stored, text: merged.mine, merged: true, foreign: true }
    : { ...buffer, conflict: { stored } }
}

function resolved({ base, text, conflict }: Buffer, side: 'mine' | 'theirs'): Buffer | undefined {
  const stored = conflict?.stored
  if (stored?.raw !== undefined) return { base: stored, text: merge(plain(base?.raw), text, plain(stored.raw))[side], foreign: true }
  return side === 'mine' ? { base: stored, text } : updated(undefined, stored)
}

export type Buffers = ReturnType<typeof createBuffers>

/** The open files of one editor, by their paths in the draft. */
export function createBuffers(environment: { url: string; path: { slug: string; name: string } }) {
  const store = createStore<ReadonlyMap<string, Buffer>>(new Map())
  const get = (path: string) => store.get().get(path)
  const put = (path: string, buffer?: Buffer) => {
    const next = new Map(store.get())
    if (buffer) next.set(path, buffer)
    else next.delete(path)
    store.set(next)
  }

  // Reads and writes take turns, so that a slow read cannot bring back what a save has replaced.
  let queue: Promise<unknown> = Promise.resolve()
  const inTurn = <T>(work: () => Promise<T>) => {
    const result = queue.then(work)
    queue = result.catch(() => undefined)
    return result
  }

  async function read(path: string) {
    const stored = await request(`${environment.url}/files/${encodePath(path)}`).then(
      async (response) => ({ hash: hashOf(response), raw: decodeText(await response.arrayBuffer()) }),
      (error: unknown) => {
        if (!hasStatus(error, 404)) throw error
        return undefined
      },
    )
    put(path, updated(get(path), stored))
  }

  async function write(files: Schemas['Edit'][]) {
    try {
      return (await api.POST(`${envRoute}/files`, { params: { path: environment.path }, body: { files } })).data
    } catch (error) {
      if (hasStatus(error, 412)) await Promise.all(files.map(({ path }) => read(path)))
      throw error
    }
  }

  return {
    use: function useBuffers() {
      return store.use()
    },
    get,
    open: (path: string) => inTurn(async () => (get(path) ? undefined : read(path))),
    edit: (path: string, text: string) => {
      if (get(path)?.text !== text) put(path, { ...get(path), text, foreign: false })
    },
    resolve: (path: string, side: 'mine' | 'theirs') => {
      const buffer = get(path)
      if (buffer?.conflict) put(path, resolved(buffer, side))
    },

    /** Reads again the open files that a listing of the draft shows with another hash. */
    follow: (listed: Schemas['File'][]) =>
      inTurn(() => {
        const hashes = new Map(listed.map(({ path, hash }) => [path, hash]))
        const stale = [...store.get()].filter(
          ([path, { base, conflict }]) => hashes.get(path) !== (conflict ? conflict.stored : base)?.hash,
        )
        return Promise.all(stale.map(([path]) => read(path)))
      }),

    /** Saves all edited files or none, and only over what they were edited from. */
    save: () =>
      inTurn(async () => {
        const files = [...store.get()]
          .filter(([, buffer]) => isDirty(buffer))
          .map(([path, { base, text }]) => ({
            path,
            content: asWritten(text, base?.raw),
            ...(base ? { ifMatch: base.hash } : { ifNoneMatch: '*' }),
          }))
        const saved = files.length > 0 ? await write(files) : undefined
        for (const { path, hash } of saved?.files ?? []) {
          put(path, { text: get(path)?.text ?? '', base: { hash, raw: files.find((file) => file.path === path)?.content } })
        }
      }),

    remove: (path: string) =>
      inTurn(async () => {
        const base = get(path)?.base
        if (base) await write([{ path, delete: true, ifMatch: base.hash }])
        put(path)
      }),
  }
}
