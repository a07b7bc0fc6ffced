import { CircleAlert } from 'lucide-react'
import { envRoute, useEnvironment, useGet } from '../../api'
import { Empty, Loaded } from '../../ui'
import { Canvas } from './Canvas'
import type { Traffic } from './traffic'

interface Props {
  /** The slug. */
  workflow: string
  /** A version of the open environment, in place of its draft. */
  commit?: string
  /** The state that a session is in. */
  active?: string
  /** The states to light, in the order in which they were passed. */
  path?: string[]
  /** Danger is for a counter-example. */
  tone?: 'accent' | 'danger'
  /** Counts of sessions, to show in place of the transitions' descriptions. */
  traffic?: Traffic
}

/** A workflow to look at. It fills its parent, which must have a height. */
export function WorkflowGraph({ workflow, commit, ...marks }: Props) {
  const { path } = useEnvironment()
  const query = useGet(`${envRoute}/workflows/{workflow}`, { path: { ...path, workflow }, query: { commit } })
  return (
    <Loaded query={query}>
      {({ graph, diagnostics }) =>
        graph ? (
          <Canvas graph={graph} {...marks} />
        ) : (
          <Empty icon={CircleAlert} title="This workflow cannot be drawn">
            {diagnostics[0]?.message}
          </Empty>
        )
      }
    </Loaded>
  )
}
