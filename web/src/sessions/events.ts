import { useEffect, useEffectEvent } from 'react'
import { hasStatus, request } from '../api'

/** The fields that the app reads. docs/events.md says which types have which. */
export interface SessionEvent {
  type: string
  sessionId?: string
  callId?: string
  messageId?: string
  text?: string
  partial?: boolean
  tool?: string
  args?: unknown
  origin?: string
  output?: string
  status?: string
  durationMs?: number
  from?: string
  awaiting?: string
  direction?: string
  phase?: string
  label?: string
  verdict?: string
  reason?: string
  line?: string
  message?: string
  workflow?: string
  dispatchId?: string
  refusal?: string
}

const restBetweenStreams = 2000
const alarm = new EventTarget()

/** Has resting streams connect at once. Call it after a firing, or the answer's first words are missed. */
export const wakeStreams = () => alarm.dispatchEvent(new Event('wake'))

/** It listens from now on, so that a wake during a stream counts for the rest that follows. */
function nextWake(signal: AbortSignal) {
  return new Promise((resolve) => alarm.addEventListener('wake', resolve, { signal }))
}

async function* blocksOf(response: Response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader()
  let rest = ''
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const blocks = (rest + chunk.value).split('\n\n')
    rest = blocks.pop() ?? ''
    yield blocks
  }
}

// A stream ends when its session parks, since a browser has only six connections to a host for all its tabs.
async function follow(url: string, signal: AbortSignal, hear: (events: SessionEvent[]) => void) {
  let last = '0'
  while (!signal.aborted) {
    const round = new AbortController()
    const woken = nextWake(round.signal)
    try {
      for await (const blocks of blocksOf(await request(`${url}?follow=false`, { signal, headers: { 'Last-Event-ID': last } }))) {
        const events = blocks.flatMap((block) => {
          const [, id, data] = /^(?:id: (\d+)\n)?data: (.*)$/s.exec(block) ?? []
          last = id ?? last
          return data ? [JSON.parse(data) as SessionEvent] : []
        })
        if (events.length > 0) hear(events)
      }
    } catch (error) {
      if (hasStatus(error, 404) || hasStatus(error, 401)) {
        hear([])
        return
      }
    }
    await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, restBetweenStreams))])
    round.abort()
  }
}

/** Hands over each event of a stream once and in order, across broken connections. An empty batch means that it is gone. */
export function useEventStream(url: string | undefined, onEvents: (events: SessionEvent[]) => void) {
  const hear = useEffectEvent(onEvents)
  useEffect(() => {
    if (!url) return
    const stop = new AbortController()
    void follow(url, stop.signal, (events) => !stop.signal.aborted && hear(events))
    return () => stop.abort()
  }, [url])
}
