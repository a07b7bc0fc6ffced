import { refusalAsked, unconfirmed } from '../api/overrule'
import { Button, Dialog, Notice } from '../ui'
import { Breaks } from './Breaks'

/** Asks, over whatever else is open, before a change that the server holds back to protect production. */
export function Overruling() {
  const asked = refusalAsked.use()
  if (!asked) return null
  const { code, message, errors } = asked.refusal
  const answer = (yes: boolean) => {
    if (refusalAsked.get() === asked) refusalAsked.set(null)
    asked.answer(yes)
  }
  const [title, action] = code === unconfirmed ? ['Change production now?', 'Change production'] : ['Break production?', 'Force it']
  const footer = (
    <>
      <Button onClick={() => answer(false)}>Go back</Button>
      <Button variant="danger" onClick={() => answer(true)}>
        {action}
      </Button>
    </>
  )
  return (
    <Dialog key={code} title={title} description={message} footer={footer} onClose={() => answer(false)}>
      {errors.length > 0 && (
        <Notice tone="danger">
          <Breaks diagnostics={errors} />
        </Notice>
      )}
    </Dialog>
  )
}
