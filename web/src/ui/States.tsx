import { CircleAlert, CircleCheck, Info, TriangleAlert, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import { hasStatus, Problem } from '../api/client'
import type { Loadable } from '../api/queries'
import { environmentHref } from '../api/scope'
import { Button } from './Button'
import { Spinner } from './Spinner'
import styles from './States.module.css'

export type Tone = 'neutral' | 'accent' | 'success' | 'warning' | 'danger'

interface BadgeProps {
  tone?: Tone
  dot?: boolean
  icon?: LucideIcon
  title?: string
  children: ReactNode
}

export function Badge({ tone = 'neutral', dot, icon: Icon, title, children }: BadgeProps) {
  return (
    <span className={styles.badge} data-tone={tone} title={title}>
      {dot && <i />}
      {Icon && <Icon />}
      {children}
    </span>
  )
}

const icons = { neutral: Info, accent: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert }

interface NoticeProps {
  tone?: Tone
  icon?: LucideIcon
  title?: string
  action?: ReactNode
  children?: ReactNode
}

export function Notice({ tone = 'neutral', icon: Icon = icons[tone], title, action, children }: NoticeProps) {
  return (
    <div className={styles.notice} data-tone={tone} role={tone === 'danger' ? 'alert' : 'note'}>
      <Icon />
      <div className={styles.message}>
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
      {action}
    </div>
  )
}

/** Why an action failed. Without an error it shows nothing. */
export function ErrorNotice({ error }: { error: Error | null | undefined }) {
  if (!error) return null
  const more = error instanceof Problem ? error.errors.filter(({ message }) => !error.message.includes(message)) : []
  const [slug, name] = (error instanceof Problem && error.gate?.split('/')) || []
  return (
    <Notice tone="danger">
      {error.message}
      {more.map(({ field, message }, i) => (
        <div key={i}>{field ? `${field}: ${message}` : message}</div>
      ))}
      {slug && name && error instanceof Problem && (
        <div>
          <a href={`${environmentHref(slug, name)}/gate/${error.candidate ?? ''}`} target="_blank" rel="noreferrer">
            Review the candidate
          </a>
        </div>
      )}
    </Notice>
  )
}

/** It appears after a moment, so that a quick answer does not flicker. */
export function Loading() {
  return (
    <div className={styles.loading} role="status" aria-busy="true">
      <Spinner />
      <span className="visually-hidden">Loading</span>
    </div>
  )
}

export function Empty({
  icon: Icon,
  title,
  action,
  children,
}: {
  icon?: LucideIcon
  title: string
  action?: ReactNode
  children?: ReactNode
}) {
  return (
    <div className={styles.empty}>
      {Icon && (
        <span className={styles.emblem}>
          <Icon />
        </span>
      )}
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {action && <div className={styles.action}>{action}</div>}
    </div>
  )
}

/** In place of something that did not load. */
export function Failure({ error, retry }: { error: Error; retry?: () => unknown }) {
  const missing = hasStatus(error, 404)
  return (
    <div role="alert">
      <Empty
        icon={CircleAlert}
        title={missing ? 'Not found' : 'This did not load'}
        action={retry && !missing && <Button onClick={retry}>Try again</Button>}
      >
        {error.message}
      </Empty>
    </div>
  )
}

/** Shows a query's data, or its loading or error state. Data stays when a later load fails. */
export function Loaded<T>({ query, children }: { query: Loadable<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data)
  return query.error ? <Failure error={query.error} retry={() => query.refetch()} /> : <Loading />
}
