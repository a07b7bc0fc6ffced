import dagre from '@dagrejs/dagre'
import type { Schemas } from '../../api'
import { count } from '../../ui'
import { movesAlong, type Traffic } from './traffic'

export type Graph = Schemas['Graph']
export type GraphState = Schemas['GraphState']
export type Trigger = Schemas['GraphTrigger']

export interface Point {
  x: number
  y: number
}

export interface Box extends Point {
  width: number
  height: number
}

/** A transition, a timeout, a route on error, or the way in from a trigger. */
export interface Link {
  id: string
  from: string
  to: string
  kind: string
  /** Where its state writes it. */
  key: (string | number)[]
  label?: string
  /** What must hold for it to be taken. */
  condition?: string
}

export interface Layout {
  boxes: Map<string, Box>
  routes: Map<string, Route>
}

/** The way of a link between its ends. */
export interface Route {
  bends: Point[]
  label: Point
  /** For each end, whether the link can reach it from the side. */
  aside: boolean[]
}

/** No state's slug has a space. */
export const triggerId = (trigger: Trigger) => `trigger ${trigger.id}`

export const hasChips = (state: GraphState) => Boolean(state.tools ?? state.delegates ?? state.hooks)

export const hasRuleChips = ({ toolRules, facts, quorum = 1 }: GraphState) => Boolean(toolRules ?? facts) || quorum > 1

/** Sessions are counted between two states, whichever way they took, so several ways become one link that has the count as its label. */
function counted(links: Link[], traffic: Traffic): Link[] {
  return links
    .filter((link) => link === links.find(({ from, to }) => from === link.from && to === link.to))
    .map((link) => ({ ...link, label: count(movesAlong(traffic, link), 'session'), condition: undefined }))
}

export function linksOf(graph: Graph, traffic?: Traffic): Link[] {
  const known = new Set(graph.states.map((state) => state.slug))
  const links = graph.states.flatMap(({ slug, transitions, timeout, onError }) => [
    ...transitions.map(({ to, type, description, when }, i) => ({
      id: `${slug} ${i}`,
      key: ['transitions', i],
      from: slug,
      to,
      kind: type ?? 'none',
      label: description,
      condition: when?.map(({ that }) => (when.length > 1 ? `(${that})` : that)).join(' && '),
    })),
    ...(timeout
      ? [{ id: `${slug} timeout`, key: ['timeout'], from: slug, to: timeout.to, kind: 'timeout', label: `after ${timeout.after}` }]
      : []),
    ...(onError ? [{ id: `${slug} error`, key: ['on_error'], from: slug, to: onError, kind: 'error', label: 'on error' }] : []),
  ])
  const starts = graph.triggers.map((trigger) => ({
    id: triggerId(trigger),
    key: ['triggers', trigger.id],
    from: triggerId(trigger),
    to: trigger.state,
    kind: 'trigger',
  }))
  return [...starts, ...(traffic ? counted(links, traffic) : links)].filter((link) => known.has(link.to))
}

export const labelWidth = 148

function labelSize({ label = '', condition }: Link) {
  const [width, height] = label.length > 22 ? [labelWidth, 36] : label ? [label.length * 6 + 20, 22] : [0, 0]
  return condition ? [labelWidth, height + 36] : [width, height]
}

/** It grows in steps, so that typing a title seldom moves the graph. */
function widthOf({ slug, title = slug, delegates, toolRules }: GraphState) {
  return title.length > 22 ? 264 : title.length > 17 || (delegates ?? toolRules) ? 224 : 192
}

/** All that a layout depends on, as text, so that most edits need no new one. */
export function shapeOf(graph: Graph, traffic?: Traffic) {
  return JSON.stringify([
    [
      ...graph.triggers.map((trigger) => [triggerId(trigger), Math.min(224, 52 + 7 * (trigger.id + (trigger.cron ?? '')).length), 28]),
      ...graph.states.map((state) => [state.slug, widthOf(state), 58 + 28 * [hasChips(state), hasRuleChips(state)].filter(Boolean).length]),
    ],
    linksOf(graph, traffic).map((link) => [link.id, link.from, link.to, ...labelSize(link)]),
  ])
}

export function layOut(shape: string): Layout {
  const [nodes, links] = JSON.parse(shape) as [[string, number, number][], [string, string, string, number, number][]]
  const g = new dagre.graphlib.Graph({ multigraph: true }).setGraph({ nodesep: 32, edgesep: 16, ranksep: 44 })
  // dagre keeps nodes as the keys of objects, where a state named constructor would meet a stranger.
  for (const [id, width, height] of nodes) g.setNode(`#${id}`, { width, height })
  const routed = links.filter(([, from, to]) => from !== to)
  for (const [id, from, to, width, height] of routed) g.setEdge(`#${from}`, `#${to}`, { width, height, labelpos: 'c' }, id)
  dagre.layout(g)

  const layout: Layout = { boxes: new Map(), routes: new Map() }
  for (const [id, width, height] of nodes) {
    const { x, y } = g.node(`#${id}`) as Point
    layout.boxes.set(id, { x: Math.round(x - width / 2), y: Math.round(y - height / 2), width, height })
  }
  for (const [id, from, to] of routed) {
    const { points, x = 0, y = 0 } = g.edge(`#${from}`, `#${to}`, id) as Partial<Point> & { points: Point[] }
    const bends = points.slice(1, -1)
    layout.routes.set(id, { bends, label: { x, y }, aside: [isClear(layout, from, bends[0]), isClear(layout, to, bends.at(-1))] })
  }
  return layout
}

export const isBeside = (box: Box, { x }: Point) => x < box.x - 20 || x > box.x + box.width + 20

/** Whether a bend lies well to the side of a box, with no neighbour in between. */
function isClear({ boxes }: Layout, id: string, bend?: Point) {
  const box = boxes.get(id)
  if (!box || !bend || !isBeside(box, bend)) return false
  const [left, right, y] = [Math.min(box.x, bend.x), Math.max(box.x, bend.x), box.y + box.height / 2]
  return [...boxes.values()].every((b) => b === box || b.x > right || b.x + b.width < left || b.y > y || b.y + b.height < y)
}
