import { clsx } from 'clsx'
import { ChevronLeft } from 'lucide-react'
import { useEffect, useId, type ComponentProps, type ReactNode } from 'react'
import { Link } from 'react-router'
import styles from './Layout.module.css'

type Gap = 1 | 2 | 3 | 4 | 5 | 6
type Box = ComponentProps<'div'> & { gap?: Gap }

export function Stack({ gap = 4, className, ...rest }: Box) {
  return <div className={clsx(styles.stack, className)} style={{ gap: `var(--space-${gap})` }} {...rest} />
}

export function Row({ gap = 2, wrap, spread, className, ...rest }: Box & { wrap?: boolean; spread?: boolean }) {
  return (
    <div
      className={clsx(styles.row, wrap && styles.wrap, spread && styles.spread, className)}
      style={{ gap: `var(--space-${gap})` }}
      {...rest}
    />
  )
}

/** Equal columns, which stack when there is no room. */
export function Columns({ gap = 4, className, ...rest }: Box) {
  return <div className={clsx(styles.columns, className)} style={{ gap: `var(--space-${gap})` }} {...rest} />
}

/** Names the browser's tab. Page does it for you. */
export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · archmax`
  }, [title])
}

interface Headed {
  title: string
  description?: ReactNode
  actions?: ReactNode
  children?: ReactNode
}

interface PageProps extends Headed {
  /** Beside the title. */
  badge?: ReactNode
  back?: { to: string; label: string }
  tabs?: ReactNode
  width?: 'narrow' | 'wide'
  /** Keeps the header in view, for a long form with its Save there. */
  sticky?: boolean
}

/** A page that scrolls. One that fills the frame instead is any element with `height: 100%`. */
export function Page({ title, description, actions, badge, back, tabs, width, sticky, children }: PageProps) {
  useTitle(title)
  return (
    <div className={clsx(styles.page, width && styles[width])}>
      <header className={clsx(sticky && styles.sticky)}>
        {back && (
          <Link to={back.to} className={styles.back}>
            <ChevronLeft />
            {back.label}
          </Link>
        )}
        <div className={styles.heading}>
          <div>
            <Row gap={3} wrap>
              <h1>{title}</h1>
              {badge}
            </Row>
            {description && <p>{description}</p>}
          </div>
          {actions && <Row wrap>{actions}</Row>}
        </div>
        {tabs && <div className={styles.tabs}>{tabs}</div>}
      </header>
      {children}
    </div>
  )
}

interface CardProps extends Partial<Headed> {
  /** Lets a table or an editor reach the card's edges. */
  flush?: boolean
  footer?: ReactNode
  className?: string
}

export function Card({ title, description, actions, flush, footer, className, children }: CardProps) {
  const id = useId()
  return (
    <section className={clsx(styles.card, className)} aria-labelledby={title && id}>
      {title && (
        <div className={clsx(styles.heading, styles.cardHeading)}>
          <div>
            <h2 id={id}>{title}</h2>
            {description && <p>{description}</p>}
          </div>
          {actions && <Row wrap>{actions}</Row>}
        </div>
      )}
      {children && <div className={flush ? styles.flush : styles.body}>{children}</div>}
      {footer && <div className={styles.footer}>{footer}</div>}
    </section>
  )
}
