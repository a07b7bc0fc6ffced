import { ThumbsDown, ThumbsUp } from 'lucide-react'
import { useState } from 'react'
import { api, envRoute, useAccount, useAction, useEnvironment, type Schemas } from '../api'
import { Badge, Button, ErrorNotice, formatShare, IconButton, Row, Segmented, Stack, TextareaField, Time, useUnsavedGuard } from '../ui'
import styles from './Session.module.css'

type Session = Schemas['SessionDetail']

const verdicts = [
  { score: 1, name: 'Good', icon: ThumbsUp },
  { score: 0, name: 'Bad', icon: ThumbsDown },
]

/** The user's own feedback on a session, and the call that replaces it. */
function useOwnFeedback({ sessionId: id, feedback }: Session) {
  const [{ path }, { account }] = [useEnvironment(), useAccount()]
  return {
    own: feedback?.find(({ author }) => author === account.email),
    give: (rating: Schemas['Rating']) =>
      api.POST(`${envRoute}/sessions/{id}/feedback`, { params: { path: { ...path, id } }, body: rating }),
  }
}

/** Rates a session with one click, and keeps the comment that the user has given. */
export function Thumbs({ session }: { session: Session }) {
  const { own, give } = useOwnFeedback(session)
  const rate = useAction((score: number) => give({ score, comment: own?.comment }), { done: 'Your feedback is saved' })
  return verdicts.map(({ score, name, icon }) => (
    <IconButton key={name} icon={icon} label={`${name} chat`} aria-pressed={own?.score === score} onClick={() => rate.mutate(score)} />
  ))
}

function FeedbackForm({ session }: { session: Session }) {
  const { own, give } = useOwnFeedback(session)
  const [score, setScore] = useState(String(own?.score ?? ''))
  const [comment, setComment] = useState(own?.comment ?? '')
  const save = useAction(() => give({ score: Number(score), comment: comment.trim() }), { inline: true, done: 'Your feedback is saved' })
  useUnsavedGuard(comment.trim() !== (own?.comment ?? ''), { saving: save.isPending })
  const options = verdicts.map(({ score, name, icon: Icon }) => ({
    value: String(score),
    label: (
      <>
        <Icon />
        {name}
      </>
    ),
  }))
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault()
        save.mutate()
      }}
    >
      <Stack gap={3}>
        <Segmented label="How the session went" options={options} value={score} onChange={setScore} />
        <TextareaField label="What went well or wrong" optional maxLength={4000} value={comment} onChange={setComment} />
        <ErrorNotice error={save.error} />
        <Row>
          <Button type="submit" variant="primary" disabled={!score} busy={save.isPending}>
            {own ? 'Update feedback' : 'Save feedback'}
          </Button>
        </Row>
      </Stack>
    </form>
  )
}

/** A client of the API can give any score between bad and good. */
function Score({ score }: { score: number }) {
  const verdict = verdicts.find((each) => each.score === score)
  return (
    <Badge tone={score < 0.5 ? 'danger' : 'success'} icon={verdict?.icon}>
      {verdict?.name ?? formatShare(score)}
    </Badge>
  )
}

export function Feedback({ session }: { session: Session }) {
  const { can } = useEnvironment()
  return (
    <Stack className={styles.padded}>
      {can('session:run') && <FeedbackForm session={session} />}
      {session.feedback?.length ? (
        <ul className={styles.feedback} aria-label="Feedback given">
          {session.feedback.map(({ author, score, comment, at }) => (
            <li key={author}>
              <Row wrap>
                <Score score={score} />
                {author}
                <span className="muted">
                  <Time at={at} />
                </span>
              </Row>
              {comment && <p>{comment}</p>}
            </li>
          ))}
        </ul>
      ) : (
        <p className="muted small">Nobody has given feedback on this session yet.</p>
      )}
    </Stack>
  )
}
