import type { ReactNode } from 'react'
import { useAction } from '../api'
import { Button } from './Button'
import { Card } from './Layout'
import { ErrorNotice } from './States'
import { useUnsavedGuard } from './unsaved'

interface Props {
  title: string
  description?: ReactNode
  actions?: ReactNode
  dirty: boolean
  /** Without it the card has no button. */
  onSubmit?: () => Promise<unknown>
  submit?: string
  done?: string
  /** Before the button. */
  footer?: ReactNode
  children: ReactNode
}

/** A card with a button of its own, which saves it. */
export function FormCard({ dirty, onSubmit, submit = 'Save', done = 'Saved', footer, children, ...heading }: Props) {
  const action = useAction(async () => onSubmit?.(), { inline: true, done })
  useUnsavedGuard(dirty, { saving: action.isPending })
  const button = onSubmit && (
    <Button type="submit" variant="primary" disabled={!dirty} busy={action.isPending}>
      {submit}
    </Button>
  )
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault()
        action.mutate()
      }}
    >
      <Card
        {...heading}
        footer={
          (footer ?? button) && (
            <>
              {footer}
              {button}
            </>
          )
        }
      >
        {children}
        <ErrorNotice error={action.error} />
      </Card>
    </form>
  )
}
