import { Circle, CircleCheck, CircleMinus, CircleX, FlaskConical, Play, Plus } from 'lucide-react'
import { useState } from 'react'
import { api, body, envRoute, useAction, useEnvironment, useGet } from '../../api'
import { CaseTranscript, type Line } from '../../evaluations/CaseTranscript'
import { Button, count, Empty, ErrorNotice, IconButton, Notice, Row, Spinner } from '../../ui'
import { isCase } from '../files'
import { CaseDialog } from '../form/CaseDialog'
import type { Place } from '../source/Source'
import type { Workflow } from '../useWorkflow'
import styles from './panels.module.css'

interface Result {
  /** The path below tests/ without its ending, or the whole path of a file that is not valid. */
  id: string
  title?: string
  skipReason?: string
  transcript?: Line[]
  verdict: { status: 'passed' | 'failed' | 'skipped'; failures: string[] | null }
}

const icons = { passed: CircleCheck, failed: CircleX, skipped: CircleMinus, idle: Circle }
const idOf = (name: string) => name.replace(/^tests\/|\.test\.ya?ml$/g, '')
const isBusy = (status?: string) => status === 'queued' || status === 'running'

export function CasesPanel({ workflow, onGo }: { workflow: Workflow; onGo: (place: Place) => void }) {
  const { path, can } = useEnvironment()
  const { slug, folder, files, unsaved, editable, save } = workflow
  const [adding, setAdding] = useState(false)
  const start = useAction(
    async (filter?: string) => {
      await save.mutateAsync()
      const { revision } = await body(api.GET(`${envRoute}/changes`, { params: { path } }))
      const { id } = await body(api.POST(`${envRoute}/evaluations`, { params: { path }, body: { workflow: slug, filter } }))
      return { id, revision }
    },
    { inline: true },
  )
  const { data: evaluation, error } = useGet(
    `${envRoute}/evaluations/{id}`,
    { path: { ...path, id: start.data?.id ?? '' } },
    { enabled: start.isSuccess, poll: (last) => isBusy(last?.status) && 400 },
  )
  const busy = start.isPending || (start.isSuccess && !error && isBusy(evaluation?.status ?? 'queued'))
  const draft = useGet(`${envRoute}/changes`, { path }, { enabled: start.isSuccess, poll: 4000 }).data
  const outdated = start.isSuccess && (unsaved.length > 0 || (draft !== undefined && draft.revision !== start.data.revision))
  const results = (evaluation?.results ?? []) as Result[]
  const cases = files.filter(isCase)
  const add = editable && (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      New case
    </Button>
  )
  return (
    <div className={styles.padded}>
      {cases.length === 0 ? (
        <Empty icon={FlaskConical} title="No cases yet" action={add}>
          A case is a conversation with the workflow, and what should be true along the way.
        </Empty>
      ) : (
        <Row spread>
          <p role="status" className="muted small">
            {outdated
              ? 'The draft has changed since they ran'
              : evaluation
                ? `${evaluation.passed} passed, ${evaluation.failed} failed${busy ? ' so far' : ''}`
                : count(cases.length, 'case')}
          </p>
          <Row>
            {add}
            {can('session:run') && (
              <Button variant="primary" icon={Play} busy={busy} onClick={() => start.mutate(undefined)}>
                {unsaved.length > 0 ? 'Save and run all' : 'Run all'}
              </Button>
            )}
          </Row>
        </Row>
      )}
      <ErrorNotice error={start.error ?? error} />
      {evaluation?.reason && <Notice tone="danger">{evaluation.reason}</Notice>}
      <ul className={styles.cases}>
        {cases.map((name) => {
          const result = results.find(({ id }) => id === idOf(name) || id === folder + name)
          // A failure stays in view while it is being fixed, but a pass no longer counts.
          const status = !result || (outdated && result.verdict.status === 'passed') ? 'idle' : result.verdict.status
          const Icon = !result && busy && (start.variables ?? folder + name) === folder + name ? Spinner : icons[status]
          return (
            <li key={name} data-status={status}>
              <Icon />
              <div>
                <button type="button" onClick={() => onGo({ name, focus: true })}>
                  {idOf(name)}
                </button>
                {status !== 'idle' && <span className="visually-hidden">{status}</span>}
                {result && <p>{result.skipReason ?? result.title}</p>}
                {result?.verdict.failures?.map((failure, i) => (
                  <pre key={i}>{failure}</pre>
                ))}
                <CaseTranscript lines={result?.transcript} />
              </div>
              {can('session:run') && (
                <IconButton
                  size="small"
                  icon={Play}
                  label={`Run ${idOf(name)}`}
                  disabled={busy}
                  onClick={() => start.mutate(folder + name)}
                />
              )}
            </li>
          )
        })}
      </ul>
      {adding && <CaseDialog workflow={workflow} onGo={onGo} onClose={() => setAdding(false)} />}
    </div>
  )
}
