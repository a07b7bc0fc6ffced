import { useState } from 'react'
import { useSession } from '../../sessions/useSession'

export type Run = ReturnType<typeof useRun>

/** The testing session that the editor shows, and where it has been. */
export function useRun() {
  const [started, setStarted] = useState<{ id: string; trigger: string }>()
  const live = useSession(started?.id)
  const path = live.data?.auditTrail.flatMap(({ to, kind }) => (kind === 'sub-workflow' ? [] : to))
  return { started, setStarted, live, path, active: live.data?.workflowState }
}
