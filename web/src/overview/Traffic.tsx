import { lazy, Suspense, useState, type ReactNode } from 'react'
import { Card, Loaded, Loading, Select, Table } from '../ui'
import styles from './Overview.module.css'
import { figureColumns, versionName } from './Tables'
import { useStats, type Scope } from './useStats'

const WorkflowGraph = lazy(async () => ({ default: (await import('../editor/graph/WorkflowGraph')).WorkflowGraph }))

/** Draws the sessions of a workflow on its graph. It opens on the busiest workflow. */
export function Traffic({ scope }: { scope: Scope }) {
  const [chosen, setChosen] = useState<string>()
  const workflows = useStats('workflow', scope).data?.items ?? []
  const workflow = chosen ?? workflows.toSorted((a, b) => b.sessions - a.sessions)[0]?.key
  if (!workflow) return null
  const picker = (
    <Select aria-label="Workflow" value={workflow} onChange={setChosen}>
      {workflows.map(({ key }) => (
        <option key={key}>{key}</option>
      ))}
    </Select>
  )
  return <OfWorkflow scope={scope} workflow={workflow} picker={picker} />
}

function OfWorkflow({ scope, workflow, picker }: { scope: Scope; workflow: string; picker: ReactNode }) {
  const [chosen, setChosen] = useState('')
  const byVersion = useStats('version', { ...scope, workflow })
  // The answer for another workflow may name a version that lacks this one.
  const versions = byVersion.isPlaceholderData ? undefined : byVersion.data?.items.filter(({ key }) => key !== 'draft').toReversed()
  const commit = versions?.find(({ key }) => key === chosen)?.key
  const { data, error, refetch } = useStats('state', { ...scope, workflow, commit })
  const pickers = (
    <>
      {picker}
      {versions && versions.length > 1 && (
        <Select aria-label="Version" value={commit ?? ''} onChange={setChosen}>
          <option value="">All versions, on the newest graph</option>
          {versions.map((version) => (
            <option key={version.key} value={version.key}>
              {versionName(version)}
            </option>
          ))}
        </Select>
      )}
    </>
  )
  return (
    <Card title="Traffic" description="How many sessions took each path, and where they failed or were rejected." actions={pickers} flush>
      <Loaded
        query={{ data: versions && data, error: error ?? byVersion.error, refetch: () => Promise.all([refetch(), byVersion.refetch()]) }}
      >
        {({ items, edges }) => (
          <>
            <div className={styles.graph}>
              <Suspense fallback={<Loading />}>
                <WorkflowGraph workflow={workflow} commit={commit ?? versions?.[0]?.key} traffic={{ states: items, edges: edges ?? [] }} />
              </Suspense>
            </div>
            <Table
              label="Sessions by state"
              rows={items.toSorted((a, b) => b.sessions - a.sessions)}
              rowKey={({ key }) => key}
              columns={[{ header: 'State', cell: ({ key }) => <code>{key}</code> }, ...figureColumns]}
            />
          </>
        )}
      </Loaded>
    </Card>
  )
}
