import { useNavigate } from 'react-router'
import { Problem } from '../api'
import { confirm } from '../ui'
import { candidateHref } from './candidates'

/** Awaits a change that an environment's gate may hold. If it does, this offers the candidate's page and gives undefined. */
export function useGated() {
  const navigate = useNavigate()
  return <T>(changed: { slug: string; name: string }, change: Promise<T>) =>
    change.catch((error: unknown) => {
      if (!(error instanceof Problem) || !error.candidate) throw error
      const id = error.candidate
      // It may wait at the gate of a child, which inherits the change.
      const [slug = changed.slug, name = changed.name] = error.gate?.split('/') ?? []
      void confirm({
        title: `The gate of ${name} holds this change`,
        text: 'Nothing has changed yet. The change waits at the gate as a candidate. Once that passes, make the change again.',
        action: 'Review the candidate',
        run: async () => navigate(candidateHref(slug, name, id)),
      })
      return undefined
    })
}
