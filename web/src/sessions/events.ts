import { useEffect, useEffectEvent } from 'react'
import { hasStatus, request } from '../api'
import { claimStreaming, whileThisTabStreams } from './tabs'

/** The fields that the app reads. docs/events.md says which types have which. */
export interface SessionEvent {
  type: string
  ts?: number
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
  scope?: string
  actor?: string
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

/**
 * A stream ends when its session parks, or when this tab has to free the connection. The next one asks for the last stored
 * event again, because the server then also repeats the message that is being written, from its start.
 */
async function follow(url: string, signal: AbortSignal, hear: (events: SessionEvent[]) => void) {
  let last = 0
  claimStreaming()
  while (!signal.aborted) {
    const round = new AbortController()
    const woken = nextWake(round.signal)
    const begun = new Set<string | undefined>()
    const eventsIn = (block: string): SessionEvent[] => {
      const [, id, data] = /^(?:id: (\d+)\n)?data: (.*)$/s.exec(block) ?? []
      if (!data || Number(id) <= last) return []
      if (id) last = Number(id)
      const event = JSON.parse(data) as SessionEvent
      if (event.type !== 'agent-text-delta' || begun.has(event.messageId)) return [event]
      begun.add(event.messageId)
      return [{ ...event, type: 'agent-text-discarded' }, event]
    }
    try {
      const headers = { 'Last-Event-ID': String(Math.max(0, last - 1)) }
      const ended = AbortSignal.any([signal, whileThisTabStreams(round.signal)])
      for await (const blocks of blocksOf(await request(`${url}?follow=false`, { signal: ended, headers }))) {
        const events = blocks.flatMap(eventsIn)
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
