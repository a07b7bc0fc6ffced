import { Handle, Position, type Node, type NodeProps } from '@xyflow/react'
import {
  Braces,
  CircleAlert,
  Clock,
  Flag,
  MessageSquare,
  Play,
  Plug,
  Scale,
  ShieldCheck,
  Sparkles,
  UserRound,
  Webhook,
  Workflow,
  Wrench,
  Zap,
  type LucideIcon,
} from 'lucide-react'
import { memo } from 'react'
import { count } from '../../ui'
import styles from './graph.module.css'
import { hasChips, hasRuleChips, type GraphState, type Trigger } from './layout'
import { RuleChips } from './RuleChips'
import { failuresIn, type Visits } from './traffic'

export const stateTypes = {
  agent: { label: 'Agent', icon: Sparkles, about: 'The model works, and chooses the way out.' },
  human: { label: 'Human', icon: UserRound, about: 'The session waits until a person chooses.' },
  code: { label: 'Code', icon: Braces, about: 'A script runs, and chooses the way out.' },
  grader: { label: 'Grader', icon: Scale, about: 'A second model judges the conversation.' },
}

const triggerIcons: Partial<Record<string, LucideIcon>> = { webhook: Webhook, schedule: Clock, chat: MessageSquare, mcp: Plug }

export type StateNodeType = Node<{ state: GraphState; lit: boolean; active: boolean; faulty: boolean; visits?: Visits }, 'state'>
export type TriggerNodeType = Node<{ trigger: Trigger }, 'trigger'>

export const StateNode = memo(function StateNode({ data, isConnectable }: NodeProps<StateNodeType>) {
  const { state, lit, active, faulty, visits } = data
  const failures = visits && failuresIn(visits)
  const { label, icon: Icon } = stateTypes[state.type]
  const { tools = [], delegates = [], hooks } = state
  const terminal = state.transitions.length === 0
  return (
    <div
      className={styles.state}
      data-type={state.type}
      data-terminal={terminal || undefined}
      data-lit={lit || undefined}
      data-active={active || undefined}
    >
      <div className={styles.head}>
        <span className={styles.emblem}>
          <Icon />
        </span>
        <div title={state.summary ?? state.title}>
          <strong className="truncate">{state.title ?? state.slug}</strong>
          <small className="truncate">
            {label}
            {visits ? ` · ${count(visits.sessions, 'session')}` : state.title && ` · ${state.slug}`}
          </small>
        </div>
      </div>
      {hasChips(state) && (
        <div className={styles.chips}>
          {delegates.length > 0 && (
            <span className={styles.delegate} title={`Delegates to ${delegates.join(', ')}`}>
              <Workflow />
              <span className="truncate">{delegates.join(', ')}</span>
            </span>
          )}
          {tools.length > 0 && (
            <span title={`Tools: ${tools.join(', ')}`}>
              <Wrench />
              <span className="truncate">
                {delegates.length > 0 ? tools.length : tools.length > 1 ? count(tools.length, 'tool') : tools[0]}
              </span>
            </span>
          )}
          {hooks && (
            <span title={count(hooks, 'hook')}>
              <ShieldCheck />
              {delegates.length > 0 ? hooks : count(hooks, 'hook')}
            </span>
          )}
        </div>
      )}
      {hasRuleChips(state) && <RuleChips state={state} />}
      {terminal && (
        <span className={styles.end}>
          <Flag />
          End
        </span>
      )}
      {failures && <span className={styles.failures}>{failures}</span>}
      {faulty && <CircleAlert className={styles.fault} />}
      <Handle type="target" position={Position.Top} className={styles.inlet} isConnectable={isConnectable} isConnectableStart={false} />
      <Handle type="source" position={Position.Bottom} className={styles.outlet} isConnectable={isConnectable} />
    </div>
  )
})

export const TriggerNode = memo(function TriggerNode({ data: { trigger } }: NodeProps<TriggerNodeType>) {
  const Icon = triggerIcons[trigger.type ?? ''] ?? (trigger.id === 'manual' ? Play : Zap)
  return (
    <div className={styles.trigger}>
      <Icon />
      <span className="truncate">
        {trigger.id} {trigger.cron && <small>{trigger.cron}</small>}
      </span>
      <Handle type="source" position={Position.Bottom} className={styles.outlet} isConnectable={false} />
    </div>
  )
})
