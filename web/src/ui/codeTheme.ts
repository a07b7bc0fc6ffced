import { HighlightStyle, syntaxHighlighting } from '@codemirror/language'
import { EditorView } from '@codemirror/view'
import { tags } from '@lezer/highlight'

const nonce = document.querySelector<HTMLElement>('meta[property=csp-nonce]')?.nonce ?? ''

const frame = EditorView.theme({
  '&': { height: '100%', color: 'var(--text)', fontSize: 'var(--text-sm)' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--font-mono)', fontVariantLigatures: 'none', lineHeight: '1.65' },
  '.cm-content': { padding: '12px 0', caretColor: 'var(--text)' },
  '.cm-line': { padding: '0 20px 0 8px' },
  '.cm-gutters': { border: 'none', backgroundColor: 'var(--surface)', color: 'var(--text-faint)' },
  '.cm-lineNumbers .cm-gutterElement': { minWidth: '40px', padding: '0 8px' },
  '.cm-placeholder': { color: 'var(--text-faint)' },
  '.cm-activeLine, .cm-activeLineGutter': { backgroundColor: 'var(--hover)' },
  '.cm-panels': { borderColor: 'var(--border)', backgroundColor: 'var(--sunken)', color: 'var(--text)' },
  '.cm-tooltip': {
    overflow: 'hidden',
    border: '1px solid var(--border)',
    borderRadius: 'var(--radius)',
    backgroundColor: 'var(--overlay)',
    boxShadow: 'var(--shadow-lg)',
  },
  '.cm-tooltip-autocomplete ul li[aria-selected]': { backgroundColor: 'var(--accent-soft)', color: 'var(--text)' },
})

const colours = HighlightStyle.define([
  { tag: [tags.propertyName, tags.link, tags.function(tags.variableName)], color: 'var(--accent-text)' },
  { tag: [tags.keyword, tags.bool, tags.null], color: 'light-dark(#9333a8, #dda0ee)' },
  { tag: [tags.string, tags.regexp, tags.monospace], color: 'var(--success)' },
  { tag: tags.number, color: 'var(--warning)' },
  { tag: [tags.comment, tags.meta, tags.punctuation], color: 'var(--text-faint)' },
  { tag: [tags.heading, tags.strong], fontWeight: '650' },
  { tag: tags.emphasis, fontStyle: 'italic' },
])

/** The app's look for any CodeMirror view, with the nonce that its styles need. */
export const codeTheme = [EditorView.cspNonce.of(nonce), frame, syntaxHighlighting(colours)]
