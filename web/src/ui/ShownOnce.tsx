import type { ReactNode } from 'react'
import { Button } from './Button'
import { Dialog } from './Dialog'

interface Props {
  title: string
  description: string
  onClose: () => void
  children: ReactNode
}

/** A dialog for a secret that the server will not give again. */
export function ShownOnce(props: Props) {
  return <Dialog {...props} size="medium" footer={<Button onClick={props.onClose}>Done</Button>} />
}
