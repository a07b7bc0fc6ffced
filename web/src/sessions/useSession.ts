import { useEffect, useMemo, useRef, useState } from 'react'
import { cache, envRoute, useEnvironment, useGet } from '../api'
import { advance, noActivity, rootOf } from './activity'
import { useEventStream, wakeStreams } from './events'
import { sessionAt } from './fire'
import { rowsOf } from './rows'

export type LiveSession = ReturnType<typeof useSession>

const route = `${envRoute}/sessions/{id}` as const
const restBetweenLoads = 150

/** Runs one load at a time, and one more after the last call. */
function useCoalesced(load: () => Promise<unknown>) {
  const state = useRef<{ running: boolean; next?: typeof load }>({ running: false })
  return async () => {
    state.current.next = load
    if (state.current.running) return
    state.current.running = true
    for (let next: typeof load | undefined = load; next; next = state.current.next) {
      state.current.next = undefined
      await next()
      await new Promise((resolve) => setTimeout(resolve, restBetweenLoads))
    }
    state.current.running = false
  }
}

/** A session or a child that keeps up with its events, and its transcript as rows. It suits Loaded, and without an id loads nothing. */
export function useSession(id: string | undefined) {
  const { path, url } = useEnvironment()
  const params = { path: { ...path, id: id ?? '' } }
  const query = useGet(route, params, { enabled: id !== undefined })
  const load = () => cache.invalidateQueries({ queryKey: [route, params] })
  const [heard, setHeard] = useState({ id, activity: noActivity })
  const reload = useCoalesced(async () => {
    // A first load is joined and not restarted, though it may have begun before the events.
    if (query.isPending) await load()
    await load()
  })
  useEventStream(id && `${sessionAt(url, rootOf(id))}/events`, (events) => {
    setHeard((last) => ({ id, activity: advance(last.id === id ? last.activity : noActivity, events, id ?? '') }))
    if (events.length === 0 || events.some(({ type }) => type !== 'agent-text-delta')) void reload()
  })

  const { data, error, refetch, dataUpdatedAt: loadedAt } = query
  // A postponed session may stand still for hours, so it says why in place of looking busy.
  const running = data?.status === 'running' && !data.postponed
  useEffect(() => {
    if (running) wakeStreams()
  }, [running])

  const activity = heard.id === id ? heard.activity : noActivity
  const rows = useMemo(() => (data ? rowsOf(data, activity) : []), [data, activity])
  const { children, refusal, progress } = activity
  const unanswered = data?.decision && data.queued === 0 ? activity.unanswered : undefined
  return { data, error, refetch, loadedAt, running, rows, children, refusal, progress, unanswered }
}
