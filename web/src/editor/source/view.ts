import { autocompletion, type CompletionSource } from '@codemirror/autocomplete'
import { setDiagnostics } from '@codemirror/lint'
import { searchKeymap } from '@codemirror/search'
import type { EditorState } from '@codemirror/state'
import { Decoration, EditorView, highlightActiveLineGutter, keymap, MatchDecorator, ViewPlugin } from '@codemirror/view'
import type { Schemas } from '../../api'

const indents = new MatchDecorator({
  regexp: /^ *(?:- )?\S/g,
  decorate: (add, from, to) => {
    const hang = `${to - from - 1}ch`
    add(from, from, Decoration.line({ attributes: { style: `padding-left: calc(8px + ${hang}); text-indent: -${hang}` } }))
  },
})

/** A line that wraps goes on below its own start, since indentation carries the meaning. */
const hanging = ViewPlugin.define(
  (view) => ({
    lines: indents.createDeco(view),
    update(update) {
      if (update.docChanged || update.viewportChanged) this.lines = indents.createDeco(update.view)
    },
  }),
  { decorations: ({ lines }) => lines },
)

const look = EditorView.theme({
  '.cm-scroller': { fontSize: 'var(--text-xs)' },
  '.cm-panel.cm-search': { padding: '6px 12px' },
  '.cm-panel.cm-search :is(.cm-textfield, .cm-button)': {
    border: '1px solid var(--border-strong)',
    borderRadius: 'var(--radius-sm)',
    background: 'var(--surface)',
    fontSize: 'var(--text-xs)',
  },
  '.cm-diagnostic': { maxWidth: '420px', padding: '8px 12px', border: 'none', margin: '0' },
  '.cm-lintRange': { backgroundImage: 'none !important', textDecoration: 'underline wavy var(--warning) 1px', textUnderlineOffset: '3px' },
  '.cm-lintRange-error': { textDecorationColor: 'var(--danger)' },
  '.cm-tooltip.cm-tooltip-autocomplete': { overflow: 'visible' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul': { padding: '4px', fontFamily: 'var(--font-mono)' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li': { padding: '4px 8px', borderRadius: 'var(--radius-sm)' },
  '.cm-tooltip.cm-completionInfo': { maxWidth: '260px !important', padding: '8px 12px', color: 'var(--text-muted)' },
  '.cm-completionMatchedText': { fontWeight: '700', textDecoration: 'none' },
})

/** Without a source, completion is the language's own. Tab leaves the editor, so Ctrl+] and Ctrl+[ indent. */
export const extensionsFor = (source?: CompletionSource) => [
  hanging,
  look,
  keymap.of(searchKeymap),
  highlightActiveLineGutter(),
  autocompletion({ icons: false, override: source && [source] }),
]

/** The server counts columns in characters, and the editor in UTF-16. */
export function offsetAt({ doc }: EditorState, { line = 1, column = 1 }: Pick<Schemas['Diagnostic'], 'line' | 'column'>) {
  const { from, text } = doc.line(Math.min(line, doc.lines))
  return (
    from +
    Array.from(text)
      .slice(0, column - 1)
      .join('').length
  )
}

export function mark(view: EditorView, diagnostics: Schemas['Diagnostic'][]) {
  const marks = diagnostics.map(({ severity, message, ...place }) => {
    const from = offsetAt(view.state, place)
    const word = /^[^\s,:\]}]+/.exec(view.state.sliceDoc(from, from + 200))?.[0] ?? ''
    return { from, to: from + word.length, message, severity: severity === 'error' ? 'error' : 'warning' } as const
  })
  view.dispatch(setDiagnostics(view.state, marks))
}

export function reveal(view: EditorView, at: number) {
  view.dispatch({ selection: { anchor: at }, effects: EditorView.scrollIntoView(at, { y: 'start', yMargin: 72 }) })
}
