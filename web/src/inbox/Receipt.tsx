import { Fragment } from 'react'
import { encodePath, useEnvironment, type Schemas } from '../api'
import { Allows, Frozen } from '../sessions/DecisionTerms'
import { ExactValues } from '../sessions/DecisionValues'
import { sessionAt } from '../sessions/fire'
import { Votes } from '../sessions/Votes'
import { Badge, Notice, shortCommit } from '../ui'
import styles from './Inbox.module.css'

type Attestation = Schemas['Attestation']

const statuses = { accepted: ['accent', 'Accepted'], taken: ['success', 'Taken'], void: ['danger', 'Void'] } as const

export function ReceiptStatus({ receipt: { status } }: { receipt: Attestation }) {
  const [tone, name] = statuses[status]
  return <Badge tone={tone}>{name}</Badge>
}

const exact = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' })

export function Receipt({ receipt }: { receipt: Attestation }) {
  const { url } = useEnvironment()
  const {
    sessionId,
    sessionDeleted,
    seq,
    decidedBy,
    apiKeyId,
    at,
    to,
    edge,
    commit,
    tree = '',
    replayOf,
    tool,
    timedOut,
    votes,
    values,
  } = receipt
  const name = receipt.title ?? receipt.state
  const facts = {
    'Decided by': apiKeyId && !votes ? `${decidedBy}, with the API key ${apiKeyId}` : decidedBy,
    When: exact.format(new Date(at)),
    [timedOut ? 'Outcome' : 'Chose']: edge && edge !== to ? `${to} (${edge})` : to,
    Quorum: receipt.quorum && `${receipt.quorum} people`,
    Lasts: receipt.lasts && 'For the whole session',
    Comment: !votes && receipt.comment,
    'Void because': receipt.refusal,
    'Replay of': replayOf,
    Executed: commit ? `Version ${shortCommit(commit)}` : `The draft, as the tree ${shortCommit(tree)}`,
  }
  return (
    <article className={styles.receipt} aria-label={`Receipt of ${name}`}>
      <header>
        {name}
        <ReceiptStatus receipt={receipt} />
      </header>
      {receipt.erased && (
        <Notice>The session’s data was erased, with the comments, the values and the names of the evidence on this receipt.</Notice>
      )}
      <dl>
        {Object.entries(facts)
          .filter(([, fact]) => fact)
          .map(([label, fact]) => (
            <Fragment key={label}>
              <dt>{label}</dt>
              <dd>{fact}</dd>
            </Fragment>
          ))}
        {votes && (
          <>
            <dt>Votes</dt>
            <dd>
              <Votes votes={votes} />
            </dd>
          </>
        )}
        {values && (
          <>
            <dt>{tool ? 'Arguments' : 'Fields'}</dt>
            <dd>
              <ExactValues label={tool ? 'Arguments' : 'Fields'} values={values} />
            </dd>
          </>
        )}
        {receipt.frozen && (
          <>
            <dt>Frozen</dt>
            <dd>
              <Frozen values={receipt.frozen} />
            </dd>
          </>
        )}
        {receipt.allowed && (
          <>
            <dt>Effect</dt>
            <dd>
              <Allows tools={receipt.allowed} />
            </dd>
          </>
        )}
        {receipt.evidence.length > 0 && <dt>Evidence</dt>}
        {receipt.evidence.map(({ path, sha256, reason, late }, i) => (
          <dd key={i}>
            {sha256 && !sessionDeleted ? (
              <a href={`${sessionAt(url, sessionId)}/evidence/${seq}/${encodePath(path)}`} download={path.split('/').pop()}>
                {path}
              </a>
            ) : (
              path || <span className="muted">Name erased</span>
            )}
            <small>{sha256 ? <code>sha256:{sha256}</code> : reason}</small>
            {late && <small>It had changed since the session parked.</small>}
          </dd>
        ))}
      </dl>
    </article>
  )
}
