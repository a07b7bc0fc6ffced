import { BookCheck, Funnel, Hand, UsersRound } from 'lucide-react'
import { count } from '../../ui'
import styles from './graph.module.css'
import type { GraphState } from './layout'

/** A state's conditions, the calls that it asks about, the facts that it sets, and its quorum. */
export function RuleChips({ state: { toolRules = [], facts, quorum = 1 } }: { state: GraphState }) {
  const conditions = toolRules.flatMap(({ tool, denies, when = [] }) =>
    when.map(({ that }) => `${tool} ${denies ? 'is forbidden if' : 'only if'} ${that}`),
  )
  const asked = toolRules.filter(({ ask }) => ask).map(({ tool }) => tool)
  const crowded = Boolean(facts) && asked.length > 0
  return (
    <div className={styles.chips}>
      {conditions.length > 0 && (
        <span title={conditions.join('\n')}>
          <Funnel />
          <span className="truncate">{crowded ? conditions.length : count(conditions.length, 'condition')}</span>
        </span>
      )}
      {asked.length > 0 && (
        <span className={styles.asks} title={`Asks a person about ${asked.join(', ')}`}>
          <Hand />
          Asks
        </span>
      )}
      {facts && (
        <span title={`Sets the facts ${facts.join(', ')}`}>
          <BookCheck />
          <span className="truncate">{facts.length > 1 ? count(facts.length, 'fact') : facts[0]}</span>
        </span>
      )}
      {quorum > 1 && (
        <span className={styles.asks} title={`${quorum} different people must agree`}>
          <UsersRound />
          {quorum} people
        </span>
      )}
    </div>
  )
}
