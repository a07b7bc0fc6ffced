import { Background, Panel, ReactFlow, ReactFlowProvider, type OnNodesChange } from '@xyflow/react'
import '@xyflow/react/dist/base.css'
import { Maximize, Minus, Plus } from 'lucide-react'
import { useMemo, useState, type ReactNode } from 'react'
import { IconButton } from '../../ui'
import { edgesOf, nodesOf, type GraphNode, type Marks } from './elements'
import styles from './graph.module.css'
import { layOut, shapeOf, type Graph, type Point } from './layout'
import { LinkEdge } from './LinkEdge'
import { StateNode, TriggerNode } from './nodes'
import { useCamera } from './useCamera'

interface Props extends Marks {
  graph: Graph
  /** The colour of the path: danger for one that should not be possible. */
  tone?: 'accent' | 'danger'
  onSelect?: (slug: string) => void
  /** Enter was pressed on the selected state. */
  onOpen?: () => void
  /** With these, states can be dragged and connected. */
  onMove?: (slug: string, to: Point) => void
  onConnect?: (from: string, to: string) => void
  /** Buttons for the top left corner. */
  tools?: ReactNode
}

const nodeTypes = { state: StateNode, trigger: TriggerNode }
const edgeTypes = { link: LinkEdge }
const plain = { hideAttribution: true }
const help = (text: string) => ({ 'node.a11yDescription.default': text, 'node.a11yDescription.keyboardDisabled': text })
const keyHelp = {
  look: help(''),
  open: help('Enter opens this state.'),
  edit: help('Enter opens this state. After Space, the arrow keys move it.'),
}

/** Draws a graph in all of its parent's room. */
export function Canvas(props: Props) {
  return (
    <ReactFlowProvider>
      <Flow {...props} />
    </ReactFlowProvider>
  )
}

function Flow({
  graph,
  active,
  path,
  trigger,
  selected,
  faulty,
  traffic,
  tone = 'accent',
  onSelect,
  onOpen,
  onMove,
  onConnect,
  tools,
}: Props) {
  const shape = useMemo(() => shapeOf(graph, traffic), [graph, traffic])
  const layout = useMemo(() => layOut(shape), [shape])
  // The lists come anew with each render of the parent.
  const marks = JSON.stringify({ active, path, trigger, selected, faulty, traffic })
  const [drawn, edges] = useMemo(() => {
    const now = JSON.parse(marks) as Marks
    return [nodesOf(graph, layout, now), edgesOf(graph, layout, now)] as const
  }, [graph, layout, marks])
  // A dragged state stays where it was dropped until a graph comes that says so too.
  const [dragged, setDragged] = useState<{ graph: Graph; moves: Map<string, Point> }>()
  const moves = dragged?.graph === graph ? dragged.moves : undefined
  const nodes = useMemo(
    () => drawn.map((node) => (moves?.has(node.id) ? { ...node, position: moves.get(node.id) ?? node.position } : node)),
    [moves, drawn],
  )
  const camera = useCamera(nodes, layout, selected ?? active)

  const change: OnNodesChange<GraphNode> = (changes) => {
    for (const each of changes) {
      if (each.type === 'select' && each.selected) onSelect?.(each.id)
      if (each.type !== 'position' || !each.position) continue
      setDragged({ graph, moves: new Map(moves).set(each.id, each.position) })
      if (!each.dragging) onMove?.(each.id, each.position)
    }
  }
  return (
    <div className={styles.canvas} data-tone={tone} role="region" aria-label="Graph">
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={nodeTypes}
        edgeTypes={edgeTypes}
        onNodesChange={change}
        onNodeClick={(_, node) => onSelect?.(node.type === 'trigger' ? node.data.trigger.state : node.id)}
        onConnect={({ source, target }) => onConnect?.(source, target)}
        onKeyUp={({ key, target }) => key === 'Enter' && (target as Element).matches('.react-flow__node') && onOpen?.()}
        onMoveStart={(event) => event && camera.steer()}
        nodesDraggable={Boolean(onMove)}
        nodesConnectable={Boolean(onConnect)}
        elementsSelectable={Boolean(onSelect)}
        selectNodesOnDrag={false}
        edgesFocusable={false}
        elevateNodesOnSelect={false}
        connectOnClick={false}
        deleteKeyCode={null}
        selectionKeyCode={null}
        multiSelectionKeyCode={null}
        panActivationKeyCode={null}
        panOnScroll={Boolean(onSelect)}
        zoomOnScroll={false}
        preventScrolling={Boolean(onSelect)}
        minZoom={0.04}
        maxZoom={1.6}
        ariaLabelConfig={keyHelp[onMove ? 'edit' : onOpen ? 'open' : 'look']}
        proOptions={plain}
      >
        <Background gap={20} size={1.4} />
        {tools && (
          <Panel position="top-left" className={styles.tools}>
            {tools}
          </Panel>
        )}
        <Panel position="bottom-left" className={styles.tools}>
          <IconButton size="small" icon={Minus} label="Zoom out" onClick={() => camera.zoom(0.8)} />
          <IconButton size="small" icon={Plus} label="Zoom in" onClick={() => camera.zoom(1.25)} />
          <IconButton size="small" icon={Maximize} label="Show the whole graph" onClick={camera.fit} />
        </Panel>
      </ReactFlow>
    </div>
  )
}
