import { envRoute, hasStatus, useEnvironment, useGet } from '../api'

/** The rollout that is under way in one of the agent's environments. Without one there is neither data nor an error. */
export function useRollout(name: string, poll?: number) {
  const { path } = useEnvironment()
  const { data, error } = useGet(`${envRoute}/rollout`, { path: { ...path, name } }, { poll })
  // The last answer stays in the cache after the rollout has ended.
  return hasStatus(error, 404) ? { rollout: undefined, error: null } : { rollout: data, error }
}
