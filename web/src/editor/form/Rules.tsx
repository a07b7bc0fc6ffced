import { Plus } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import type { Schemas } from '../../api'
import { Button } from '../../ui'
import { specFile } from '../files'
import type { Graph } from '../graph/layout'
import type { Place } from '../source/Source'
import type { Workflow } from '../useWorkflow'
import { InvariantDialog } from './InvariantDialog'
import styles from './rules.module.css'

export const hasRules = (graph?: Graph) => Boolean(graph?.facts ?? graph?.toolRules ?? graph?.invariants)

function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className={styles.part} aria-label={title}>
      <h2>{title}</h2>
      <ul>{children}</ul>
    </section>
  )
}

export function Conditions({ conditions = [] }: { conditions?: Schemas['GraphCondition'][] }) {
  return conditions.map((condition, i) => (
    <p key={i} className={styles.condition}>
      <code>{condition.that}</code>
      {condition.else && <small>Otherwise: {condition.else}</small>}
    </p>
  ))
}

function Ask({ ask: { when, approvers, quorum = 1, notBy, timeout } }: { ask: Schemas['GraphAsk'] }) {
  const terms = [
    approvers && `Approvers: ${approvers.join(', ')}.`,
    notBy && `Not by: ${notBy.join(', ')}.`,
    timeout && `Rejected after ${timeout}.`,
  ].filter(Boolean)
  return (
    <>
      <p>
        Asks {quorum > 1 ? `${quorum} people` : 'a person'} {when ? 'if' : 'about every call'}
      </p>
      <Conditions conditions={when} />
      {terms.length > 0 && <small>{terms.join(' ')}</small>}
    </>
  )
}

/** The grants and denials that have conditions or ask a person. */
export function ToolRules({ title, rules }: { title: string; rules?: Schemas['GraphToolRule'][] }) {
  if (!rules) return null
  return (
    <Part title={title}>
      {rules.map(({ tool, denies, when, ask }, i) => (
        <li key={i}>
          <p>
            <code>{tool}</code> is {denies ? 'forbidden' : 'allowed'}
            {when && (denies ? ' if' : ' only if')}
          </p>
          <Conditions conditions={when} />
          {ask && <Ask ask={ask} />}
        </li>
      ))}
    </Part>
  )
}

export function Facts({ title, facts = [] }: { title: string; facts?: Schemas['GraphFact'][] }) {
  if (facts.length === 0) return null
  return (
    <Part title={title}>
      {facts.map(({ name, from = [], value, key, once, outdatedBy, maxAge }) => (
        <li key={name}>
          <p>
            <code>facts.{key ? `${name}[${key}]` : name}</code> is <code>{value ?? 'result'}</code> of {from.join(' or ')}
          </p>
          {once && <small>The first value stays for the whole session.</small>}
          {outdatedBy && <small>It must be read again after {outdatedBy.join(' or ')}.</small>}
          {maxAge && <small>It counts for {maxAge}.</small>}
        </li>
      ))}
    </Part>
  )
}

/** What holds in the whole workflow. */
export function RulesPanel({ workflow, onGo }: { workflow: Workflow; onGo: (place: Place) => void }) {
  const { facts, toolRules, invariants } = workflow.graph ?? {}
  const [adding, setAdding] = useState(false)
  return (
    <div className={styles.panel}>
      <Facts title="Facts" facts={facts} />
      <ToolRules title="Conditions in every state" rules={toolRules} />
      {invariants && (
        <Part title="Invariants">
          {invariants.map((rule, i) => (
            <li key={i}>{rule}</li>
          ))}
        </Part>
      )}
      {!hasRules(workflow.graph) && <p className="muted small">This workflow has no rules that hold in every state yet.</p>}
      {adding && <InvariantDialog workflow={workflow} onClose={() => setAdding(false)} />}
      <div>
        {workflow.editable && (
          <Button size="small" icon={Plus} onClick={() => setAdding(true)}>
            New invariant
          </Button>
        )}
        {[specFile, ...(invariants ? ['invariants.yaml'] : [])].map((name) => (
          <Button key={name} size="small" variant="ghost" onClick={() => onGo({ name })}>
            Open {name}
          </Button>
        ))}
      </div>
    </div>
  )
}
