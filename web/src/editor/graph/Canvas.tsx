import { Background, NodeToolbar, Panel, Position, ReactFlow, ReactFlowProvider, type OnNodesChange } from '@xyflow/react'
import '@xyflow/react/dist/base.css'
import { Maximize, Minus, Plus } from 'lucide-react'
import { useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from 'react'
import { Boundary, IconButton } from '../../ui'
import { edgesOf, nodesOf, type GraphNode, type Marks } from './elements'
import styles from './graph.module.css'
import { layOut, shapeOf, type Graph, type Link, type Point } from './layout'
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
  /** With these, a link can be selected, and the Delete key removes what is selected. */
  onDeleteState?: (slug: string) => void
  onDeleteLink?: (link: Link) => void
  /** Buttons beside the selected state. */
  stateTools?: ReactNode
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
  edit: help('Enter opens this state. After Space, the arrow keys move it, and Delete removes it.'),
}

/** Draws a graph in all of its parent's room. */
export function Canvas(props: Props) {
  return (
    <Boundary title="This workflow cannot be drawn" retryOn={props.graph}>
      <ReactFlowProvider>
        <Flow {...props} />
      </ReactFlowProvider>
    </Boundary>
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
  onDeleteState,
  onDeleteLink,
  stateTools,
  tools,
}: Props) {
  const shape = useMemo(() => shapeOf(graph, traffic), [graph, traffic])
  const layout = useMemo(() => layOut(shape), [shape])
  // A link's id is its place in a list, so it means another once the graph has changed.
  const [picked, setPicked] = useState<{ graph: Graph; link: Link }>()
  const link = picked?.graph === graph && picked.link.from === selected ? picked.link : undefined
  const frame = useRef<HTMLDivElement>(null)
  // The lists come anew with each render of the parent.
  const marks = JSON.stringify({ active, path, trigger, selected, selectedLink: link?.id, faulty, traffic })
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
  const pick = (clicked?: Link) => {
    if (!onDeleteLink || !clicked || clicked.kind === 'trigger') return
    setPicked({ graph, link: clicked })
    onSelect?.(clicked.from)
    frame.current?.focus()
  }
  const remove = ({ key, target }: KeyboardEvent) => {
    const onGraph = target === frame.current || (target as Element).matches('.react-flow__node.selected')
    if (!onGraph || (key !== 'Delete' && key !== 'Backspace')) return
    if (link) onDeleteLink?.(link)
    else if (selected && target !== frame.current) onDeleteState?.(selected)
    setPicked(undefined)
  }
  return (
    <div className={styles.canvas} data-tone={tone} role="region" aria-label="Graph">
      <ReactFlow
        ref={frame}
        tabIndex={-1}
        nodes={nodes}
        edges={edges}
        nodeTypes={nodeTypes}
        edgeTypes={edgeTypes}
        onNodesChange={change}
        onNodeClick={(_, node) => {
          setPicked(undefined)
          onSelect?.(node.type === 'trigger' ? node.data.trigger.state : node.id)
        }}
        onEdgeClick={onDeleteLink && ((_, edge) => pick(edge.data?.link))}
        onKeyDown={remove}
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
        {stateTools && selected && !link && (
          <NodeToolbar nodeId={selected} isVisible position={Position.Right} className={styles.tools}>
            {stateTools}
          </NodeToolbar>
        )}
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
