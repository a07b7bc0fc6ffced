import { PanelLeft, type LucideIcon } from 'lucide-react'
import { useEffect, useRef, type ReactNode } from 'react'
import { Link, NavLink, useLocation, useNavigation } from 'react-router'
import { InboxLink } from '../inbox/InboxLink'
import { IconButton } from '../ui'
import { AccountMenu, OrganizationSwitcher } from './AccountMenus'
import styles from './Frame.module.css'

interface Props {
  /** What follows the organization in the top bar. */
  crumbs?: ReactNode
  actions?: ReactNode
  rail: ReactNode
  children: ReactNode
}

const railId = 'rail'

export function Frame({ crumbs, actions, rail, children }: Props) {
  const main = useRef<HTMLElement>(null)
  const { pathname } = useLocation()
  const navigation = useNavigation()
  useEffect(() => {
    main.current?.scrollTo(0, 0)
  }, [pathname])
  return (
    <div className={styles.frame}>
      <header className={styles.top}>
        <button type="button" className={styles.skip} onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <IconButton className={styles.narrowOnly} icon={PanelLeft} label="Open the navigation" popoverTarget={railId} />
        <Link to="/" className={styles.logo}>
          <img src="/favicon.svg" alt="archmax" width={24} height={24} />
        </Link>
        <div className={crumbs ? styles.wideOnly : styles.contents}>
          <OrganizationSwitcher />
        </div>
        {crumbs}
        <div className={styles.actions}>
          {actions}
          <InboxLink />
          <AccountMenu />
        </div>
      </header>
      <nav id={railId} popover="auto" className={styles.rail} aria-label="Pages">
        {rail}
      </nav>
      <main ref={main} tabIndex={-1} className={styles.main} aria-busy={navigation.state === 'loading'}>
        {children}
      </main>
    </div>
  )
}

export function RailLink({ to, icon: Icon, end, children }: { to: string; icon: LucideIcon; end?: boolean; children: ReactNode }) {
  return (
    <NavLink to={to} end={end} className={styles.link} onClick={() => document.getElementById(railId)?.hidePopover()}>
      <Icon />
      {children}
    </NavLink>
  )
}

export function RailGroup({ title, children }: { title?: string; children: ReactNode }) {
  return (
    <div className={styles.group}>
      {title && <p>{title}</p>}
      {children}
    </div>
  )
}
