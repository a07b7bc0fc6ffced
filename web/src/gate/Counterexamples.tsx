import { lazy, Suspense, useState } from 'react'
import type { Schemas } from '../api'
import { Badge, Loading, SelectField } from '../ui'
import type { Review } from './candidates'
import styles from './Gate.module.css'
import { Part } from './Part'

const WorkflowGraph = lazy(async () => ({ default: (await import('../editor/graph/WorkflowGraph')).WorkflowGraph }))

type Step = Schemas['PathStep']

interface Example {
  steps: Step[]
  faults: { kind: string; text: string; reason?: string }[]
}

/** Faults that lie on the same path share an example. */
function examplesOf({ proofs, permissions }: Review) {
  const examples = new Map<string, Example>()
  const add = (path: Schemas['Path'] | undefined, kind: string, text: string, reason?: string) => {
    if (!path) return
    const name = `${path.steps[0]?.workflow ?? ''}: ${path.steps.map(({ state }) => state).join(' → ')}`
    examples.set(name, { steps: path.steps, faults: [...(examples.get(name)?.faults ?? []), { kind, text, reason }] })
  }
  for (const { counterexample, text, inherited, reason } of proofs.flatMap(({ invariants }) => invariants))
    add(counterexample, inherited ? 'Broken invariant of the current version' : 'Broken invariant', text, reason)
  for (const { path, message } of permissions.changes) add(path, 'Bypass', message)
  return examples
}

const wayOf = ({ via, label = '', workflow }: Step) =>
  ({
    trigger: `by the trigger ${label}`,
    transition: label && `on ${label}`,
    on_error: 'on error',
    timeout: 'when nobody decides in time',
    delegation: `in ${workflow}`,
  })[via]

/** A path that should not be possible, in words and lit on the graph. */
export function Counterexamples({ review, commit }: { review: Review; commit?: string }) {
  const [chosen, setChosen] = useState('')
  const examples = examplesOf(review)
  const names = [...examples.keys()]
  const name = examples.has(chosen) ? chosen : (names[0] ?? '')
  const { steps = [], faults = [] } = examples.get(name) ?? {}
  const workflow = steps[0]?.workflow
  if (!workflow) return null
  const lit = steps.filter((step) => step.workflow === workflow).map(({ state }) => state)
  return (
    <Part title="Counter-example" about={`A path through ${workflow} that should not be possible`}>
      <div className={styles.example}>
        <div>
          {names.length > 1 && (
            <SelectField label={`One of ${names.length} paths`} value={name} onChange={setChosen}>
              {names.map((other) => (
                <option key={other}>{other}</option>
              ))}
            </SelectField>
          )}
          {faults.map(({ kind, text, reason }, i) => (
            <div key={i}>
              <Badge tone="danger">{kind}</Badge>
              <p>{text}</p>
              {reason && <p className="muted">{reason}</p>}
            </div>
          ))}
          <ol aria-label="Path">
            {steps.map((step, i) => (
              <li key={i}>
                <code>{step.state}</code> <span className="muted">{wayOf(step)}</span>
              </li>
            ))}
          </ol>
        </div>
        <div className={styles.graph}>
          <Suspense fallback={<Loading />}>
            <WorkflowGraph key={workflow} workflow={workflow} commit={commit} path={lit} tone="danger" />
          </Suspense>
        </div>
      </div>
    </Part>
  )
}
