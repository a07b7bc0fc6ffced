import { useEffect } from 'react'
import { NavigationType, useBlocker } from 'react-router'
import { forgetOrganization } from '../api/organization'
import { confirm } from './Dialog'

const guards = new Set<{ within?: string; saveEnded: Promise<unknown> }>()

interface Options {
  /** A save is under way. Leaving waits for it, and asks only if edits remain. */
  saving?: boolean
  /** Addresses at or below this one keep the edits, so they are not asked about. */
  within?: string
}

/** Asks before leaving while there are unsaved edits. */
export function useUnsavedGuard(dirty: boolean, { saving, within }: Options) {
  useEffect(() => {
    if (!dirty) return
    const { promise: saveEnded, resolve: endSave } = Promise.withResolvers<undefined>()
    if (!saving) endSave(undefined)
    const guard = { within, saveEnded }
    const warn = (event: Event) => guards.has(guard) && event.preventDefault()
    guards.add(guard)
    addEventListener('beforeunload', warn)
    return () => {
      guards.delete(guard)
      removeEventListener('beforeunload', warn)
      endSave(undefined)
    }
  }, [dirty, saving, within])
}

export const hasUnsavedEdits = () => guards.size > 0

/** For leaving by other means than a link, such as signing out. */
export async function mayLeave() {
  await Promise.all([...guards].map(({ saveEnded }) => saveEnded))
  if (!hasUnsavedEdits()) return true
  return confirm({ title: 'Leave without saving?', text: 'Your edits on this page will be lost.', action: 'Leave', danger: true })
}

/** Loads the app afresh, so that nothing of the last organization or person stays. Ask mayLeave first. */
export function startOver() {
  guards.clear()
  forgetOrganization()
  location.assign('/')
}

/** Options for navigate that skip the question, as after deleting what was being edited. */
export const unguarded = { state: { unguarded: true } }

/** The router takes one blocker, so this one stands for every guard. */
export function UnsavedBlocker() {
  const blocker = useBlocker(
    ({ currentLocation: from, nextLocation: to, historyAction }) =>
      from.pathname !== to.pathname &&
      (historyAction === NavigationType.Pop || !(to.state as { unguarded?: boolean } | null)?.unguarded) &&
      [...guards].some(({ within }) => !within || !`${to.pathname}/`.startsWith(`${within}/`)),
  )
  useEffect(() => {
    if (blocker.state !== 'blocked') return
    // Another link can be followed while a save is awaited, and the last one counts.
    let latest = true
    void mayLeave().then((yes) => latest && (yes ? blocker.proceed() : blocker.reset()))
    return () => {
      latest = false
    }
  }, [blocker])
  return null
}
