import { isBeside, type Box, type Point, type Route } from './layout'

/** A link's line ends short of its tip, where the arrowhead takes over at an angle in degrees. */
export interface Curve {
  d: string
  label: Point
  tip: Point
  angle: number
}

const head = 6
const middle = (box: Box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 })

/** How a link meets a box: at `at`, by a `line` that stops a gap short for an arrowhead at `angle`. */
function end(box: Box, bend: Point, aside: boolean, gap: number) {
  const { x, y } = middle(box)
  const [dx, dy] = [Math.sign(bend.x - x), Math.sign(bend.y - y)]
  if (aside) {
    const at = { x: x + (dx * box.width) / 2, y: y + (gap ? -9 : 9) }
    const line = [{ x: at.x + dx * gap, y: at.y }, ...corner(bend.x, at.y, -dx * 14, dy * 14)]
    return { at, angle: dx > 0 ? 180 : 0, line }
  }
  const reach = box.width / 2 - 12
  const at = { x: x + Math.max(-reach, Math.min(reach, bend.x - x)), y: y + (dy * box.height) / 2 }
  return { at, angle: dy > 0 ? -90 : 90, line: [{ x: at.x, y: at.y + dy * gap }] }
}

const corner = (x: number, y: number, dx: number, dy: number) => [
  { x: x + dx, y },
  { x, y: y + dy },
]

/** Curves from each point to the next, upright but for the corners beside a box. */
function join(points: Point[], leaves: boolean, enters: boolean) {
  return points.map(({ x, y }, i) => {
    const last = points[i - 1]
    if (!last) return `M${x} ${y}`
    if (leaves && i === 2) return `Q${x} ${last.y} ${x} ${y}`
    if (enters && i === points.length - 2) return `Q${last.x} ${y} ${x} ${y}`
    return `C${last.x} ${(last.y + y) / 2} ${x} ${(last.y + y) / 2} ${x} ${y}`
  })
}

/** Runs up or down through the bends. */
export function through(from: Box, to: Box, { bends, label, aside: [leaves = false, enters = false] }: Route): Curve {
  const [start, tip] = [end(from, bends[0] ?? label, leaves, 0), end(to, bends.at(-1) ?? label, enters, head)]
  return { d: join([...start.line, ...bends, ...tip.line.reverse()], leaves, enters).join(''), label, tip: tip.at, angle: tip.angle }
}

function sideways(start: Point, tip: Point, out: number, back: number): Curve {
  const [first, second, end] = [start.x + out, tip.x + back, tip.x + Math.sign(back) * head]
  return {
    d: `M${start.x} ${start.y}C${first} ${start.y} ${second} ${tip.y} ${end} ${tip.y}`,
    label: { x: (start.x + 3 * first + 3 * second + end) / 8, y: (start.y + tip.y) / 2 },
    tip,
    angle: back > 0 ? 180 : 0,
  }
}

/** Joins boxes that have no route, or a box to itself. */
export function between(from: Box, to: Box): Curve {
  const side = (box: Box, right: boolean, dy: number) => ({ x: right ? box.x + box.width : box.x, y: middle(box).y + dy })
  const label = { x: (middle(from).x + middle(to).x) / 2, y: (from.y + from.height + to.y) / 2 }
  if (to.y > from.y + from.height + 24) return through(from, to, { bends: [], label, aside: [] })
  if (to.x > from.x + from.width + 24) return sideways(side(from, true, -12), side(to, false, -12), 60, -60)
  if (from.x > to.x + to.width + 24) return sideways(side(from, false, 12), side(to, true, 12), -60, 60)
  return sideways(side(from, true, -14), side(to, true, 14), 116, 116)
}

/** A route goes on leading round other states for as long as its dragged ends stay on their sides of it. */
export function adjusted(route: Route | undefined, ...ends: { planned: Box; box: Box }[]): Route | undefined {
  const aside = ends.map(({ planned, box }, i) => {
    const bend = route?.bends.at(-i)
    if (!route || !bend) return undefined
    if (box.x === planned.x && box.y === planned.y) return route.aside[i]
    const room = bend.y > planned.y ? bend.y - box.y - box.height : box.y - bend.y
    const beside = isBeside(box, bend)
    return room > (beside ? -8 : 16) && (route.bends.length > 1 || Math.abs(box.x - planned.x) < box.width) ? beside : undefined
  })
  return route && aside.every((each) => each !== undefined) ? { ...route, aside } : undefined
}
