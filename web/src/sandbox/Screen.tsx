import { useLayoutEffect, useRef, type ReactNode } from 'react'
import styles from './Sandbox.module.css'

/** Output without its colour codes, and of a line that redraws itself only the last drawing. */
export const plain = (output: string) =>
  output
    // eslint-disable-next-line no-control-regex -- a terminal's codes start with the escape character
    .replace(/\x1b\[[\d;?]*[a-zA-Z]/g, '')
    .split(/\r?\n/)
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n')

/** Follows the end of its text, unless the reader has scrolled away from it. */
export function Screen({ label, children }: { label: string; children: ReactNode }) {
  const screen = useRef<HTMLDivElement>(null)
  const following = useRef(true)
  useLayoutEffect(() => {
    if (following.current) screen.current?.scrollTo(0, screen.current.scrollHeight)
  })
  return (
    <div
      ref={screen}
      role="log"
      aria-label={label}
      tabIndex={0}
      className={styles.screen}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
        (following.current = scrollHeight - scrollTop - clientHeight < 24)
      }
    >
      {children}
    </div>
  )
}
