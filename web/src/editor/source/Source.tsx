import { EditorView } from '@codemirror/view'
import { FileQuestion } from 'lucide-react'
import { useEffect, useMemo, useRef } from 'react'
import type { Schemas } from '../../api'
import { Empty } from '../../ui'
import { CodeEditor, languageOf } from '../../ui/CodeEditor'
import { invariantsFile, isCase, specFile } from '../files'
import type { Workflow } from '../useWorkflow'
import { offsetOf } from '../yaml/source'
import type { Buffer } from './buffers'
import { complete, type Names } from './completion'
import styles from './source.module.css'
import { extensionsFor, mark, offsetAt, reveal } from './view'

/** A place to show. Each new object is shown once. */
export interface Place extends Pick<Schemas['Diagnostic'], 'line' | 'column'> {
  name: string
  /** In place of a line. */
  state?: string
  focus?: boolean
}

interface Props {
  workflow: Workflow
  name: string
  buffer: Buffer
  place: Place
  visible: boolean
}

export const viewOf = (name: string) => {
  const element = document.querySelector<HTMLElement>(`[data-file="${CSS.escape(name)}"]`)
  return element && EditorView.findFromDOM(element)
}

/** One open file. It stays mounted while hidden, and so keeps its undo history. */
export function Source({ workflow, name, buffer, place, visible }: Props) {
  const { folder, buffers, editable, problems, completions, graph, files } = workflow
  const frame = useRef<HTMLDivElement>(null)
  const names = JSON.stringify({ states: graph?.states.map(({ slug }) => slug) ?? [], files })
  const extensions = useMemo(() => {
    const schema = isCase(name)
      ? completions?.caseSchema
      : { [specFile]: completions?.workflowSchema, [invariantsFile]: completions?.invariantsSchema }[name]
    const known = { ...completions, ...(JSON.parse(names) as object) } as Names
    return extensionsFor(schema ? (context) => complete(context, schema, known) : undefined)
  }, [name, completions, names])

  useEffect(() => {
    const view = frame.current && EditorView.findFromDOM(frame.current)
    if (view)
      mark(
        view,
        problems.filter(({ file, line }) => line && file === folder + name),
      )
  }, [problems, folder, name])

  const shown = useRef<Place>(null)
  useEffect(() => {
    const view = visible && place.name === name && shown.current !== place && frame.current && EditorView.findFromDOM(frame.current)
    if (!view) return
    shown.current = place
    const at = place.state ? offsetOf(view.state.doc.toString(), ['states', place.state]) : place.line && offsetAt(view.state, place)
    if (at !== undefined) reveal(view, at)
    if (place.focus) view.focus()
  }, [place, visible, name])

  return (
    <div ref={frame} className={styles.source} data-file={name} hidden={!visible}>
      {buffer.base && buffer.base.raw === undefined ? (
        <Empty icon={FileQuestion} title="This is not UTF-8 text">
          It cannot be edited here, and stays as it is.
        </Empty>
      ) : (
        <CodeEditor
          label={name}
          value={buffer.text}
          foreign={buffer.foreign}
          language={languageOf(name)}
          readOnly={!editable}
          extensions={extensions}
          onChange={(text) => buffers.edit(folder + name, text)}
        />
      )}
    </div>
  )
}
