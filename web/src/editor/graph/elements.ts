import { count } from '../../ui'
import { linksOf, triggerId, type Graph, type Layout } from './layout'
import type { LinkEdgeType } from './LinkEdge'
import { stateTypes, type StateNodeType, type TriggerNodeType } from './nodes'
import { failuresIn, movesAlong, visitsTo, type Traffic } from './traffic'

export type GraphNode = StateNodeType | TriggerNodeType

/** What stands out on a graph. */
export interface Marks {
  /** The state that a session is in. */
  active?: string
  /** The states that it passed, in order. */
  path?: string[]
  /** The one that started it. */
  trigger?: string
  selected?: string
  selectedLink?: string
  /** The states that have errors. */
  faulty?: string[]
  traffic?: Traffic
}

export function nodesOf(graph: Graph, layout: Layout, { active, path = [], selected, faulty = [], traffic }: Marks): GraphNode[] {
  const placed = (id: string, by = { x: 0, y: 0 }) => {
    const { x = 0, y = 0, width, height } = layout.boxes.get(id) ?? {}
    return { id, width, height, measured: { width, height }, position: { x: x + by.x, y: y + by.y } }
  }
  const shifts = new Map(
    graph.states.map(({ slug, position }) => {
      const planned = placed(slug).position
      const [x = planned.x, y = planned.y] = position ?? []
      return [slug, { x: x - planned.x, y: y - planned.y }]
    }),
  )
  const triggers = graph.triggers.map((trigger): GraphNode => {
    const still = { draggable: false, selectable: false, focusable: false }
    return { ...placed(triggerId(trigger), shifts.get(trigger.state)), ...still, type: 'trigger', data: { trigger } }
  })
  const states = graph.states.map((state): GraphNode => {
    const visits = traffic && visitsTo(traffic, state.slug)
    const data = { state, visits, lit: path.includes(state.slug), active: state.slug === active, faulty: faulty.includes(state.slug) }
    const targets = state.transitions.map(({ to }) => to).join(', ')
    const facts = [
      stateTypes[state.type].label,
      targets ? `leads to ${targets}` : 'end',
      (state.quorum ?? 1) > 1 && `needs ${String(state.quorum)} people`,
      state.timeout && `after ${state.timeout.after} goes to ${state.timeout.to}`,
      data.active ? 'active' : data.lit && 'passed',
      data.faulty && 'has errors',
      visits && count(visits.sessions, 'session'),
      visits && failuresIn(visits),
    ]
    const ariaLabel = `${state.slug}: ${facts.filter(Boolean).join(', ')}`
    return { ...placed(state.slug, shifts.get(state.slug)), type: 'state', data, ariaLabel, selected: state.slug === selected }
  })
  return [...triggers, ...states]
}

export function edgesOf(graph: Graph, layout: Layout, { path = [], trigger, traffic, selectedLink }: Marks): LinkEdgeType[] {
  const taken = new Set(path.map((to, i) => `${path[i - 1] ?? ''} ${to}`))
  const starts = graph.triggers.filter(({ id, state }) => state === path[0] && id === (trigger ?? id)).map(triggerId)
  const busiest = Math.max(1, ...(traffic?.edges ?? []).map(({ sessions }) => sessions))
  return linksOf(graph, traffic).map((link) => {
    const moves = traffic && link.kind !== 'trigger' ? movesAlong(traffic, link) : undefined
    const lit = Boolean(moves) || taken.has(`${link.from} ${link.to}`) || (starts.length === 1 && starts[0] === link.id)
    return {
      id: link.id,
      source: link.from,
      target: link.to,
      type: 'link',
      ariaLabel: `${link.from} to ${link.to}${link.condition ? ` if ${link.condition}` : ''}${moves === undefined ? '' : `: ${count(moves, 'session')}`}`,
      selectable: false,
      data: { link, layout, lit, picked: link.id === selectedLink, weight: moves ? moves / busiest : undefined },
    }
  })
}
