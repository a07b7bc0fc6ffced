import { EdgeLabelRenderer, useInternalNode, type Edge, type EdgeProps } from '@xyflow/react'
import { memo } from 'react'
import { adjusted, between, through } from './curves'
import styles from './graph.module.css'
import { labelWidth, type Layout, type Link } from './layout'

/** The weight is a link's traffic, as a share of the busiest link's. */
export type LinkEdgeType = Edge<{ link: Link; layout: Layout; lit: boolean; picked: boolean; weight?: number }>

function useBox(id: string, layout?: Layout) {
  const [position, planned] = [useInternalNode(id)?.position, layout?.boxes.get(id)]
  if (!position || !planned) return undefined
  return { planned, box: { ...planned, ...position } }
}

export const LinkEdge = memo(function LinkEdge({ id, source, target, data }: EdgeProps<LinkEdgeType>) {
  const [from, to] = [useBox(source, data?.layout), useBox(target, data?.layout)]
  if (!data || !from || !to) return null
  const { link, layout, lit, picked, weight } = data
  const route = adjusted(layout.routes.get(id), from, to)
  const { d, label, tip, angle } = route ? through(from.box, to.box, route) : between(from.box, to.box)
  const look = { 'data-kind': link.kind, 'data-lit': lit || undefined, 'data-picked': picked || undefined }
  return (
    <g className={styles.link} {...look}>
      <path d={d} style={{ strokeWidth: weight && 1.4 + 2.6 * weight }} />
      <path d={d} className={styles.target} />
      <polygon points="0,0 -8,-4 -8,4" transform={`translate(${tip.x} ${tip.y}) rotate(${angle})`} />
      {(link.label ?? link.condition) && (
        <EdgeLabelRenderer>
          <div
            className={styles.label}
            title={[link.label, link.condition && `Only if ${link.condition}`].filter(Boolean).join('\n')}
            style={{ maxWidth: labelWidth, transform: `translate(-50%, -50%) translate(${label.x}px, ${label.y}px)` }}
            {...look}
          >
            <span>{link.label}</span>
            {link.condition && <span className={styles.condition}>if {link.condition}</span>}
          </div>
        </EdgeLabelRenderer>
      )}
    </g>
  )
})
