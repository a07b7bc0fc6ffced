import { ChevronRight, CircleCheck, CircleDashed, CircleMinus, CircleX, Play, Trash2 } from 'lucide-react'
import { Link, useNavigate, useParams } from 'react-router'
import { api, envRoute, useAction, useEnvironment, useGet } from '../api'
import { Button, Card, confirm, count, IconButton, Loaded, Notice, Page, Row, Spinner, Time } from '../ui'
import { CaseTranscript, type Line } from './CaseTranscript'
import styles from './Evaluation.module.css'
import { isBusy, Outcome, Tally, useEvaluate } from './parts'

/** As archmax test --json gives it, with its file and, if it failed, its transcript. */
interface Result {
  id: string
  title?: string
  description?: string
  skipReason?: string
  error?: string
  refusedTools?: string[]
  file?: string
  transcript?: Line[]
  verdict: { status: 'passed' | 'failed' | 'skipped' }
  records:
    | {
        kind: string
        status: 'passed' | 'failed' | 'not-executed'
        step: number
        detail?: string
        score?: number
        threshold: number | null
      }[]
    | null
}

const marks = {
  passed: [CircleCheck, 'Passed'],
  failed: [CircleX, 'Failed'],
  skipped: [CircleMinus, 'Skipped'],
  'not-executed': [CircleDashed, 'Not reached'],
} as const

function Mark({ status }: { status: keyof typeof marks }) {
  const [Icon, label] = marks[status]
  return <Icon className={styles.mark} data-status={status} role="img" aria-label={label} aria-hidden={false} />
}

function Case({ result }: { result: Result }) {
  const { id, title, description, skipReason, error, refusedTools, verdict, records, file = '', transcript } = result
  const { href } = useEnvironment()
  const [, workflow, name] = /^workflows\/([^/]+)\/(.+)$/.exec(file) ?? []
  const checks = records ?? []
  const failed = checks.filter(({ status }) => status === 'failed').length
  return (
    <details className={styles.case} open={verdict.status === 'failed'}>
      <summary>
        <Mark status={verdict.status} />
        <span>
          <strong>{title ?? id}</strong>
          {title && <code>{id}</code>}
        </span>
        <small>
          {skipReason ? 'Skipped' : checks.length > 0 && `${failed > 0 ? `${failed} failed of ` : ''}${count(checks.length, 'check')}`}
        </small>
        <ChevronRight />
      </summary>
      <div>
        {description && <p>{description}</p>}
        {skipReason && <Notice>{skipReason}</Notice>}
        {error && <Notice tone="danger">{error}</Notice>}
        {refusedTools?.map((tool) => (
          <Notice key={tool} tone="warning">
            <code>{tool}</code> acts, and was not run. Mock it, or list it under <code>realTools</code>.
          </Notice>
        ))}
        {checks.length > 0 && (
          <ol>
            {checks.map(({ kind, status, step, detail, score, threshold }, i) => (
              <li key={i} data-status={status}>
                <Mark status={status} />
                <small>Step {step + 1}</small>
                <code>{kind}</code>
                <span>
                  {status === 'not-executed' ? 'Not reached' : detail}
                  {score !== undefined && ` (scored ${score}, needs ${threshold ?? ''})`}
                </span>
              </li>
            ))}
          </ol>
        )}
        <CaseTranscript lines={transcript} open />
        {workflow && name && (
          <p>
            <Link to={`${href}/workflows/${workflow}?file=${encodeURIComponent(name)}`}>Open {name}</Link>
          </p>
        )}
      </div>
    </details>
  )
}

export function Evaluation() {
  const { path, href, can } = useEnvironment()
  const { id = '' } = useParams()
  const navigate = useNavigate()
  const params = { path: { ...path, id } }
  const query = useGet(`${envRoute}/evaluations/{id}`, params, { poll: (last) => last !== undefined && isBusy(last) && 600 })
  const evaluate = useEvaluate()
  const again = useAction((workflow: string) => evaluate(workflow))
  const remove = (busy: boolean) =>
    confirm({
      title: busy ? 'Stop and delete this evaluation?' : 'Delete this evaluation?',
      text: 'Its results are deleted too. The cases stay as they are.',
      action: 'Delete',
      danger: true,
      run: async () => {
        await api.DELETE(`${envRoute}/evaluations/{id}`, { params })
        await navigate(`${href}/evaluations`)
      },
    })
  return (
    <Loaded query={query}>
      {(evaluation) => (
        <Page
          title={evaluation.workflow}
          back={{ to: `${href}/evaluations`, label: 'Evaluations' }}
          badge={<Outcome evaluation={evaluation} />}
          description={
            <>
              Run on the draft by {evaluation.actor}, <Time at={evaluation.createdAt} />
            </>
          }
          actions={
            can('session:run') && (
              <>
                <Button icon={Play} busy={again.isPending} disabled={isBusy(evaluation)} onClick={() => again.mutate(evaluation.workflow)}>
                  Run all again
                </Button>
                <IconButton icon={Trash2} label="Delete" onClick={() => void remove(isBusy(evaluation))} />
              </>
            )
          }
        >
          {evaluation.reason && <Notice tone="danger">{evaluation.reason}</Notice>}
          <Row role="status">
            {isBusy(evaluation) && <Spinner />}
            {(isBusy(evaluation) || evaluation.results.length > 0) && <Tally evaluation={evaluation} />}
          </Row>
          {evaluation.results.length > 0 && (
            <Card flush>
              {(evaluation.results as Result[]).map((result) => (
                <Case key={`${id} ${result.id}`} result={result} />
              ))}
            </Card>
          )}
        </Page>
      )}
    </Loaded>
  )
}
