import { useVirtualizer } from '@tanstack/react-virtual'
import { clsx } from 'clsx'
import { ArrowDown } from 'lucide-react'
import {
  useCallback,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
  type KeyboardEvent,
  type ReactNode,
  type UIEvent,
  type WheelEvent,
} from 'react'
import { useEnvironment } from '../api'
import { capitalize, IconButton, Notice } from '../ui'
import { sessionAt } from './fire'
import type { Row } from './rows'
import styles from './Transcript.module.css'
import { TranscriptRow } from './TranscriptRow'
import type { LiveSession } from './useSession'
import { Working } from './Working'

interface Props {
  /** From useSession. Filter them by isConversation to leave out the workflow's machinery. */
  rows: Row[]
  running?: boolean
  /** The session that they are from. */
  live?: LiveSession
  /** Larger text, for a page that is only a conversation. */
  roomy?: boolean
  /** What follows the last row, such as why the session stopped. */
  children?: ReactNode
}

const nearEnd = 48

/** Stays at the end while the content grows, until the reader scrolls up. */
function useFollowing() {
  const scroller = useRef<HTMLDivElement>(null)
  const [following, setFollowing] = useState(true)
  const lastTop = useRef(0)
  useLayoutEffect(() => {
    const element = scroller.current
    if (!following || !element?.firstElementChild) return
    const observer = new ResizeObserver(() => element.scrollTo(0, element.scrollHeight))
    observer.observe(element)
    observer.observe(element.firstElementChild)
    return () => observer.disconnect()
  }, [following])
  const onScroll = ({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: UIEvent) => {
    const [near, upwards] = [scrollHeight - scrollTop - clientHeight < nearEnd, scrollTop < lastTop.current]
    if (near !== upwards) setFollowing(near)
    lastTop.current = scrollTop
  }
  // While text streams in, a small turn of the wheel would be undone before it left the end.
  const onWheel = ({ deltaY }: WheelEvent) => {
    if (deltaY < 0 && lastTop.current > 0) setFollowing(false)
  }
  // The browser's own glide to either end stops at the first row that is measured.
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== event.currentTarget || (event.key !== 'Home' && event.key !== 'End')) return
    event.preventDefault()
    setFollowing(event.key === 'End')
    if (event.key === 'Home') event.currentTarget.scrollTo(0, 0)
  }
  return { scroller, following, setFollowing, handlers: { onScroll, onWheel, onKeyDown } }
}

/** Renders only the rows in view. It fills its parent, which must have a height. Key it by the session. */
export function Transcript({ rows, running = false, live, roomy, children }: Props) {
  const { scroller, following, setFollowing, handlers } = useFollowing()
  const { url } = useEnvironment()
  const filesAt = live?.data && `${sessionAt(url, live.data.sessionId)}/files`
  const last = rows.at(-1)
  const justSent = last?.kind === 'user' && last.pending
  useEffect(() => {
    if (justSent) setFollowing(true)
  }, [justSent, setFollowing])
  const [opened, setOpened] = useState<ReadonlySet<string>>(new Set())
  const toggle = useCallback(
    (key: string) => {
      setFollowing(false)
      setOpened((keys) => keys.symmetricDifference(new Set([key])))
    },
    [setFollowing],
  )
  // eslint-disable-next-line react-hooks/incompatible-library -- nothing that it returns is handed to a memoized component
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((i: number) => rows[i]?.key ?? i, [rows]),
    estimateSize: (i) => (rows[i]?.kind === 'call' ? 28 : 56),
    overscan: 8,
    useFlushSync: false,
  })
  const items = list.getVirtualItems()
  return (
    <div className={clsx(styles.transcript, roomy && styles.roomy)}>
      {/* Rows come and go as it scrolls, and a screen reader must not read those out. */}
      <div ref={scroller} className={styles.scroller} role="log" aria-live="off" aria-label="Transcript" tabIndex={0} {...handlers}>
        <div className={styles.content}>
          <div style={{ height: list.getTotalSize(), paddingTop: items[0]?.start }}>
            {items.map(({ key, index }) => {
              const row = rows[index]
              return (
                <div key={key} ref={list.measureElement} data-index={index} data-kind={row?.kind} className={styles.row}>
                  {row && <TranscriptRow row={row} filesAt={filesAt} running={running} open={opened.has(row.key)} onToggle={toggle} />}
                </div>
              )
            })}
          </div>
          <div role="status">{running && <Working {...live?.progress} />}</div>
          <div className={styles.after}>
            {live?.unanswered && !running && (
              <Notice tone="danger" title="The agent could not answer">
                {capitalize(live.unanswered.reason ?? '')} You can ask again, or decide without an answer.
              </Notice>
            )}
            {children}
          </div>
        </div>
      </div>
      {!following && list.getTotalSize() > (list.scrollRect?.height ?? 0) && (
        <IconButton
          variant="secondary"
          className={styles.latest}
          icon={ArrowDown}
          label="Go to the latest"
          onClick={() => setFollowing(true)}
        />
      )}
    </div>
  )
}
