import { useState } from 'react'
import { useAction, useEnvironment, type Schemas } from '../api'
import { Button, capitalize, Card, ErrorNotice, Row, Stack, TextField } from '../ui'
import { sessionAt, useFire } from './fire'
import { Value } from './Value'

/** A card for each call that may or may not have taken effect, until a person has said which. */
export function UnknownEffects({ session: { sessionId, unknownEffects } }: { session: Schemas['SessionDetail'] }) {
  return (
    <Stack>
      {unknownEffects?.map((effect) => (
        <UnknownEffect key={effect.callId} sessionId={sessionId} effect={effect} />
      ))}
    </Stack>
  )
}

function UnknownEffect({ sessionId, effect }: { sessionId: string; effect: Schemas['ActingCall'] }) {
  const { url, can } = useEnvironment()
  const fire = useFire()
  const [comment, setComment] = useState('')
  const mark = useAction((done: boolean) => fire(`${sessionAt(url, sessionId)}/mark`, { callId: effect.callId, done, comment }), {
    inline: true,
    done: 'The call is marked',
  })
  const button = (done: boolean, label: string) => (
    <Button busy={mark.isPending && mark.variables === done} disabled={mark.isPending || mark.isSuccess} onClick={() => mark.mutate(done)}>
      {label}
    </Button>
  )
  return (
    <Card title={`Did ${effect.tool} take effect?`} description={capitalize(effect.cause ?? '')}>
      <Stack>
        <p>
          It was called in the state <code>{effect.state}</code>
          {effect.sessionId !== sessionId && ` of the sub-workflow ${effect.sessionId}`}. Check in the other system. If it was not done, the
          agent may make the call again.
        </p>
        <Value label="Arguments" value={effect.args} />
        {can('session:decide') && (
          <>
            <TextField
              label="Comment"
              optional
              maxLength={100_000}
              placeholder="The agent reads it"
              value={comment}
              onChange={setComment}
            />
            <ErrorNotice error={mark.error} />
            <Row wrap>
              {button(true, 'It was done')}
              {button(false, 'It was not done')}
            </Row>
          </>
        )}
      </Stack>
    </Card>
  )
}
