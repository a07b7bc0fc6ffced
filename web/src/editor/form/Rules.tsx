import type { ReactNode } from 'react'
import type { Schemas } from '../../api'
import styles from './rules.module.css'

export function Part({ title, children }: { title: string; children: ReactNode }) {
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

interface FactsProps {
  title: string
  facts?: Schemas['GraphFact'][]
  actions?: (name: string) => ReactNode
}

export function Facts({ title, facts = [], actions }: FactsProps) {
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
          {actions?.(name)}
        </li>
      ))}
    </Part>
  )
}
