import { Inbox } from 'lucide-react'
import { useAccount, useList } from '../api'
import { LinkButton } from '../ui'
import styles from './Inbox.module.css'

/** The page and the count in the top bar share one list. Only the count polls, since it is always shown. */
export function useInbox(poll?: number) {
  return useList('/inbox', {}, { enabled: useAccount().can('organization:read'), poll })
}

export function useWaitingReleases(poll?: number) {
  return useList('/inbox/releases', {}, { enabled: useAccount().can('organization:read'), poll })
}

export function InboxLink() {
  const { data = [], more } = useInbox(10_000)
  const waiting = data.length + (useWaitingReleases(30_000).data?.length ?? 0)
  const count = waiting > 99 || more ? '99+' : waiting
  return (
    <span className={styles.opener}>
      <LinkButton to="/inbox" variant="ghost" icon={Inbox} title="Inbox" aria-label={count ? `Inbox, ${count} waiting` : 'Inbox'} />
      {count !== 0 && <b aria-hidden>{count}</b>}
    </span>
  )
}
