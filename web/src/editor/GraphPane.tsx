import { redo, undo } from '@codemirror/commands'
import { CircleAlert, Network, Plus, Redo2, Undo2 } from 'lucide-react'
import { Empty, IconButton, Loading, Menu, MenuItem } from '../ui'
import styles from './editor.module.css'
import { specFile } from './files'
import { Canvas } from './graph/Canvas'
import type { Marks } from './graph/elements'
import type { Link } from './graph/layout'
import { stateTypes } from './graph/nodes'
import { viewOf } from './source/Source'
import type { Workflow } from './useWorkflow'
import { at, keysAt } from './yaml/data'
import { dataOf } from './yaml/source'
import { addState, appendInState, deleteState, forgetPositions, freeSlug, moveState, setInState, type Change } from './yaml/states'

interface Props extends Marks {
  workflow: Workflow
  onSelect: (slug: string) => void
  /** Moves the focus to the form. */
  onOpen: () => void
}

/** The graph of the text as it stands. What is done to it is done to the text, so the text's history undoes it. */
export function GraphPane({ workflow: { graph, check, change, editable, text = '' }, onSelect, onOpen, ...marks }: Props) {
  if (!graph) {
    return (
      <div className={styles.graph}>
        {check.isPending ? (
          <Loading />
        ) : (
          <Empty icon={CircleAlert} title="There is no graph yet">
            It appears once workflow.yaml can be read.
          </Empty>
        )}
      </div>
    )
  }
  const broken = check.data !== undefined && !check.data.graph
  const faulty = check.data?.diagnostics.flatMap(
    ({ severity, field }) => (severity === 'error' && /^states\.([^.]+)/.exec(field ?? '')?.[1]) || [],
  )
  const add = (type: string, from?: string) => {
    const slug = freeSlug(keysAt(dataOf(text), 'states'), 'new-state')
    const connect: Change = from ? appendInState(from, ['transitions'], { to: slug }) : (same) => same
    if (!change((now) => connect(addState(slug, type)(now)))) return
    onSelect(slug)
    onOpen()
  }
  const travel = (command: typeof undo) => {
    const view = viewOf(specFile)
    if (view) command(view)
  }
  const adder = (
    <>
      <Plus />
      Add state
    </>
  )
  const types = (from?: string) =>
    Object.entries(stateTypes).map(([type, { label, icon }]) => (
      <MenuItem key={type} icon={icon} onSelect={() => add(type, from)}>
        {label}
      </MenuItem>
    ))
  const tools = (
    <>
      <Menu label="Add state" trigger={adder} className={styles.add}>
        {types()}
      </Menu>
      <IconButton size="small" icon={Undo2} label="Undo" onClick={() => travel(undo)} />
      <IconButton size="small" icon={Redo2} label="Redo" onClick={() => travel(redo)} />
      {graph.states.some((state) => state.position) && (
        <IconButton size="small" icon={Network} label="Lay out again" onClick={() => change(forgetPositions)} />
      )}
    </>
  )
  const editing = editable && {
    tools,
    stateTools: (
      <Menu label="Add the next state" trigger={<Plus />} className={styles.add}>
        {types(marks.selected)}
      </Menu>
    ),
    onDeleteState: (slug: string) => void change(deleteState(slug)),
    onDeleteLink: ({ from, to, key }: Link) => {
      // The graph may be a moment behind the text.
      const written = at(dataOf(text), 'states', from, ...key)
      if (written === to || at(written, 'to') === to) change(setInState(from, key))
    },
    onMove: (slug: string, { x, y }: { x: number; y: number }) => void change(moveState(slug, x, y)),
    onConnect: (from: string, to: string) => {
      if (from !== to && change(appendInState(from, ['transitions'], { to }))) onSelect(from)
    },
  }
  return (
    <div className={styles.graph}>
      <Canvas graph={graph} faulty={faulty} onSelect={onSelect} onOpen={onOpen} {...marks} {...editing} />
      {broken && <p className={styles.stale}>Out of date until the YAML parses</p>}
    </div>
  )
}
