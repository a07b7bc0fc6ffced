import type { ReactNode } from 'react'
import { useAction, useGet } from '../api'
import { Button, ErrorNotice, LinkButton, useTitle } from '../ui'
import styles from './Entrance.module.css'

/** A page for someone who is not in an organization yet. */
export function Entrance({ title, description, children }: { title: string; description?: ReactNode; children?: ReactNode }) {
  useTitle(title)
  return (
    <main className={styles.entrance}>
      <img src="/favicon.svg" alt="archmax" width={40} height={40} />
      <h1>{title}</h1>
      {description && <p>{description}</p>}
      {children && <div className={styles.panel}>{children}</div>}
    </main>
  )
}

export function EntranceForm({ submit, onSubmit, children }: { submit: string; onSubmit: () => Promise<unknown>; children?: ReactNode }) {
  const action = useAction(onSubmit, { inline: true })
  return (
    <form
      className={styles.form}
      onSubmit={(event) => {
        event.preventDefault()
        action.mutate()
      }}
    >
      {children}
      <ErrorNotice error={action.error} />
      <Button type="submit" variant="primary" size="large" busy={action.isPending}>
        {submit}
      </Button>
    </form>
  )
}

export function SingleSignOn({ target }: { target?: string }) {
  const start = useGet('/server', {}).data?.oidc
  if (!start) return null
  return (
    <LinkButton size="large" to={start} target={target} reloadDocument>
      Continue with single sign-on
    </LinkButton>
  )
}
