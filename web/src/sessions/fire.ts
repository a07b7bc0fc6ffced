import { useRef } from 'react'
import { request, type Schemas } from '../api'
import { wakeStreams } from './events'
import { randomId } from './ids'

export type Attached = [variable: string, file: File]

/** A request's fields, or their JSON text. Text cannot come with files. */
type Fields = Record<string, unknown> | string

const asJson = (text: string): RequestInit => ({ body: new Blob([text], { type: 'application/json' }) })

function bodyOf(fields: Fields, files: Attached[]): RequestInit {
  if (typeof fields === 'string') return asJson(fields)
  if (files.length === 0) return asJson(JSON.stringify(fields))
  const body = new FormData()
  for (const [name, value] of Object.entries(fields)) {
    if (value !== undefined) body.append(name, typeof value === 'string' ? value : JSON.stringify(value))
  }
  for (const [variable, file] of files) body.append(variable, file)
  return { body }
}

/** Posts a firing. Sent again after a failure it keeps its key, so it happens once even if only the answer was lost. */
export function useFire() {
  const unanswered = useRef({ content: '', key: '' })
  return async (url: string, fields: Fields = {}, files: Attached[] = []) => {
    const content = JSON.stringify([
      url,
      fields,
      files.map(([variable, { name, size, lastModified }]) => [variable, name, size, lastModified]),
    ])
    if (unanswered.current.content !== content) unanswered.current = { content, key: randomId() }
    const response = await request(url, {
      method: 'POST',
      headers: { 'Idempotency-Key': unanswered.current.key },
      ...bodyOf(fields, files),
    })
    const receipt = (await response.json()) as Schemas['Receipt']
    unanswered.current = { content: '', key: '' }
    wakeStreams()
    return receipt
  }
}

/** Takes the address of an environment's pages, or that of its routes. */
export const sessionAt = (environment: string, id: string) => `${environment}/sessions/${encodeURIComponent(id)}`
