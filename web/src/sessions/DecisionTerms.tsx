import { Fragment } from 'react'
import type { Schemas } from '../api'
import styles from './Decision.module.css'

/** Spells out the characters that could hide or reorder a part of the text. */
export const visible = (text: string) =>
  text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => (c === '\n' ? '\\n\n' : `\\u{${(c.codePointAt(0) ?? 0).toString(16)}}`))

/** The values that the agent cannot change after a decision. */
export function Frozen({ values }: { values?: Record<string, unknown> | null }) {
  const entries = Object.entries(values ?? {})
  if (!entries.length) return null
  return (
    <dl className={styles.frozen} aria-label="Frozen values">
      {entries.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>
            {value === null ? <em>not set</em> : <code>{typeof value === 'string' ? visible(value) || '""' : JSON.stringify(value)}</code>}
          </dd>
        </Fragment>
      ))}
    </dl>
  )
}

/** The tools that act which one choice leads to. */
export function Allows({ tools }: { tools?: Schemas['Allowed'][] | null }) {
  return tools?.map(({ tool, where, later }, i) => (
    <small key={i} className={styles.allows}>
      Allows <code>{tool}</code> {where ? `where ${where}` : 'with any arguments'}
      {later && ', after another decision'}
    </small>
  ))
}
