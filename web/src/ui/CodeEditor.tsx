import { defaultKeymap, history, historyKeymap } from '@codemirror/commands'
import { Annotation, Compartment, EditorState, Transaction, type Extension } from '@codemirror/state'
import { EditorView, keymap, lineNumbers, placeholder as placeholderText } from '@codemirror/view'
import { useEffect, useEffectEvent, useRef, useState } from 'react'
import { codeTheme } from './codeTheme'
import { editsBetween } from './textDiff'

const languages = {
  yaml: async () => (await import('@codemirror/lang-yaml')).yaml(),
  javascript: async () => (await import('@codemirror/lang-javascript')).javascript(),
  markdown: async () => {
    const [{ markdown }, { yamlFrontmatter }] = await Promise.all([import('@codemirror/lang-markdown'), import('@codemirror/lang-yaml')])
    return yamlFrontmatter({ content: markdown() })
  },
}

type Language = keyof typeof languages

export function languageOf(path: string): Language | undefined {
  if (/\.ya?ml$/i.test(path)) return 'yaml'
  if (/\.(m?js|json)$/i.test(path)) return 'javascript'
  return /\.md$/i.test(path) ? 'markdown' : undefined
}

interface Props {
  label: string
  value: string
  /** The value has someone else's edits, which Undo must leave alone. */
  foreign?: boolean
  onChange?: (value: string) => void
  language?: Language
  readOnly?: boolean
  placeholder?: string
  /** Any CSS height. By default it fills its parent. */
  height?: string
  /** Keep its identity between renders. */
  extensions?: Extension
}

const fromProps = Annotation.define<boolean>()
const settings = new Compartment()

/** Give it a key for each file, so that undo stays within one. Tab leaves it, as it leaves any field. */
export function CodeEditor({
  label,
  value,
  foreign,
  onChange,
  language,
  readOnly = false,
  placeholder = '',
  height = '100%',
  extensions,
}: Props) {
  const parent = useRef<HTMLDivElement>(null)
  const view = useRef<EditorView>(null)
  const [syntax, setSyntax] = useState<Extension>([])
  const initial = useEffectEvent(() => value)
  // A file that came with Windows line ends keeps them.
  const changed = useEffectEvent((text: string) => onChange?.(value.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text))

  useEffect(() => {
    const report = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((t) => t.annotation(fromProps))) changed(state.doc.toString())
    })
    const basics = [codeTheme, lineNumbers(), history(), keymap.of([...defaultKeymap, ...historyKeymap]), EditorView.lineWrapping]
    const made = new EditorView({ parent: parent.current ?? undefined, doc: initial(), extensions: [settings.of([]), basics, report] })
    view.current = made
    return () => made.destroy()
  }, [])

  useEffect(() => {
    if (language) void languages[language]().then(setSyntax)
  }, [language])

  useEffect(() => {
    const named = EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' })
    const chosen = [
      named,
      EditorState.readOnly.of(readOnly),
      placeholder ? placeholderText(placeholder) : [],
      language ? syntax : [],
      extensions ?? [],
    ]
    view.current?.dispatch({ effects: settings.reconfigure(chosen) })
  }, [label, readOnly, placeholder, language, syntax, extensions])

  useEffect(() => {
    const state = view.current?.state
    if (state && !state.doc.eq(state.toText(value))) {
      // Only what differs is replaced, so that the cursor, the scroll and the history of the rest stay.
      const changes = editsBetween(state.doc.toString(), state.toText(value).toString())
      view.current?.dispatch({ changes, annotations: [fromProps.of(true), Transaction.addToHistory.of(!foreign)] })
    }
  }, [value, foreign])

  return <div ref={parent} style={{ height, minWidth: 0 }} />
}
