import { useOptionsStore, useReactFlow, useViewportStore } from '@xyflow/react'
import { useEffect, useEffectEvent, useRef } from 'react'
import type { GraphNode } from './elements'
import type { Layout } from './layout'

const margin = 44
/** Below this a state cannot be read, so a large graph opens on its start instead of whole. */
const legible = 0.42

/** Keeps the graph framed until the user moves it, and the state that matters in view. */
export function useCamera(nodes: GraphNode[], layout: Layout, focus?: string) {
  const flow = useReactFlow()
  const [width, height, ready] = [
    useViewportStore((s) => s.width),
    useViewportStore((s) => s.height),
    useOptionsStore((s) => s.panZoom !== null),
  ]
  const steered = useRef(false)

  const frame = (least: number) => {
    const boxes = nodes.map(({ position, width = 0, height = 0 }) => ({ ...position, width, height }))
    const labels = [...layout.routes.values()].flatMap(({ label }) =>
      label.x ? [{ x: label.x - 60, y: label.y, width: 120, height: 0 }] : [],
    )
    const all = [...boxes, ...labels]
    const [left, top] = [Math.min(...all.map((b) => b.x)), Math.min(...all.map((b) => b.y))]
    const [right, bottom] = [Math.max(...all.map((b) => b.x + b.width)), Math.max(...all.map((b) => b.y + b.height))]
    const whole = Math.min(1, (width - margin) / (right - left), (height - 2 * margin) / (bottom - top))
    const first = boxes[0]
    if (!first) return undefined
    if (whole < least) return { zoom: 0.8, x: width / 2 - (first.x + first.width / 2) * 0.8, y: margin - first.y * 0.8 }
    return { zoom: whole, x: (width - (left + right) * whole) / 2, y: (height - (top + bottom) * whole) / 2 }
  }

  const aim = useEffectEvent((reframe: boolean) => {
    const view = (reframe && !steered.current ? frame(legible) : undefined) ?? flow.getViewport()
    const node = nodes.find(({ id }) => id === focus)
    if (node) {
      const [x, y] = [(node.position.x + (node.width ?? 0) / 2) * view.zoom, (node.position.y + (node.height ?? 0) / 2) * view.zoom]
      const hidden = Math.min(x + view.x, width - x - view.x, y + view.y, height - y - view.y) < 24
      if (hidden) return flow.setViewport({ zoom: view.zoom, x: width / 2 - x, y: height / 2 - y }, { duration: reframe ? 0 : 250 })
    }
    return flow.setViewport(view)
  })
  useEffect(() => {
    if (ready && width > 0) void aim(true)
  }, [ready, width, height, layout])
  useEffect(() => {
    if (ready && focus) void aim(false)
  }, [ready, focus])

  return {
    steer: () => (steered.current = true),
    fit: () => {
      const view = frame(0)
      if (view) void flow.setViewport(view, { duration: 200 })
    },
    zoom: (by: number) => {
      steered.current = true
      void flow.zoomTo(flow.getZoom() * by, { duration: 120 })
    },
  }
}
