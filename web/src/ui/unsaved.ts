import { useEffect } from 'react'
import { NavigationType, useBlocker } from 'react-router'
import { forgetOrganization } from '../api/organization'
import { confirm } from './Dialog'

const guards = new Set<{ within?: string }>()

/** Asks before leaving while there are unsaved edits. Addresses at or below `within` keep them, so they are not asked about. */
export function useUnsavedGuard(dirty: boolean, within?: string) {
  useEffect(() => {
    if (!dirty) return
    const guard = { within }
    const warn = (event: Event) => guards.has(guard) && event.preventDefault()
    guards.add(guard)
    addEventListener('beforeunload', warn)
    return () => {
      guards.delete(guard)
      removeEventListener('beforeunload', warn)
    }
  }, [dirty, within])
}

export const hasUnsavedEdits = () => guards.size > 0

/** For leaving by other means than a link, such as signing out. */
export const mayLeave = async () =>
  !hasUnsavedEdits() ||
  confirm({ title: 'Leave without saving?', text: 'Your edits on this page will be lost.', action: 'Leave', danger: true })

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
    if (blocker.state === 'blocked') void mayLeave().then((yes) => (yes ? blocker.proceed() : blocker.reset()))
  }, [blocker])
  return null
}
