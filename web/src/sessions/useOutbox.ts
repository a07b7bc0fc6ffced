import { useMutation } from '@tanstack/react-query'
import { useState } from 'react'
import { envRoute, refresh, type Schemas } from '../api'
import { useUnsavedGuard } from '../ui'
import type { Row } from './rows'
import type { LiveSession } from './useSession'

export interface Draft {
  text: string
  files: File[]
}

interface Sent {
  draft: Draft
  session: string
  at: number
  /** How many messages from people the session had before. */
  had: number
}

export type Outbox = ReturnType<typeof useOutbox>

const blank: Draft = { text: '', files: [] }

export const isBlank = ({ text, files }: Draft) => !text.trim() && files.length === 0

/**
 * Keeps a message until the transcript has it: the server may not be reached, or may accept a message and then refuse its turn.
 * Each session has its own draft, which lasts for as long as the caller is rendered, at addresses below `within`.
 */
export function useOutbox(id: string | undefined, live: LiveSession, post: (draft: Draft) => Promise<Schemas['Receipt']>, within?: string) {
  const [drafts, setDrafts] = useState<ReadonlyMap<string | undefined, Draft>>(new Map())
  const [sent, setSent] = useState<Sent>()
  const [returnedTo, setReturnedTo] = useState<string>()
  const put = (of: string | undefined, draft: Draft) => setDrafts((last) => new Map(last).set(of, draft))
  const draft = drafts.get(id) ?? blank
  const has = live.rows.filter(({ kind }) => kind === 'user').length

  const send = useMutation({
    mutationFn: async (message: { of: string | undefined; draft: Draft; had: number }) => {
      setReturnedTo(undefined)
      const { sessionId } = await post(message.draft)
      put(message.of, blank)
      setSent({ ...message, session: sessionId, at: Date.now(), had: sessionId === message.of ? message.had : 0 })
      void refresh(`${envRoute}/sessions/{id}`, `${envRoute}/chats`)
    },
  })

  const missing = sent && sent.session === id && has <= sent.had ? sent : undefined
  const refused = missing && live.loadedAt > missing.at && live.data?.queued === 0
  if (refused) {
    setSent(undefined)
    setReturnedTo(id)
    put(id, { text: [missing.draft.text, draft.text].filter(Boolean).join('\n\n'), files: [...missing.draft.files, ...draft.files] })
  }
  useUnsavedGuard(
    [...drafts.values()].some((each) => !isBlank(each)),
    { within },
  )

  const coming: Row[] = missing ? [{ kind: 'user', key: 'sent', text: missing.draft.text, pending: true }] : []
  const mine = send.variables?.of === id
  return {
    draft,
    setDraft: (next: Draft) => put(id, next),
    send: () => send.mutate({ of: id, draft, had: has }),
    sending: mine && send.isPending,
    /** The message that is accepted, but not yet in the transcript. */
    coming,
    working: live.running || (coming.length > 0 && !live.data?.postponed),
    /** Why the draft is still there, or back again. */
    failure:
      mine && send.error
        ? send.error.message
        : id && returnedTo === id
          ? (live.refusal ?? live.data?.rejected ?? 'Its turn did not start.')
          : undefined,
  }
}
