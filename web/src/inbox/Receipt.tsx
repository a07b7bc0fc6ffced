import { Fragment } from 'react'
import { encodePath, useEnvironment, type Schemas } from '../api'
import { Allows, Frozen } from '../sessions/DecisionTerms'
import { sessionAt } from '../sessions/fire'
import { Badge, shortCommit } from '../ui'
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
  const { sessionId, sessionDeleted, seq, member, apiKeyId, at, to, edge, commit, tree = '', replayOf } = receipt
  const name = receipt.title ?? receipt.state
  const facts = {
    'Decided by': apiKeyId ? `${member}, with the API key ${apiKeyId}` : member,
    When: exact.format(new Date(at)),
    Chose: edge ? `${to} (${edge})` : to,
    Lasts: receipt.lasts && 'For the whole session',
    Comment: receipt.comment,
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
      <dl>
        {Object.entries(facts)
          .filter(([, fact]) => fact)
          .map(([label, fact]) => (
            <Fragment key={label}>
              <dt>{label}</dt>
              <dd>{fact}</dd>
            </Fragment>
          ))}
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
        {receipt.evidence.map(({ path, sha256, reason, late }) => (
          <dd key={path}>
            {sha256 && !sessionDeleted ? (
              <a href={`${sessionAt(url, sessionId)}/evidence/${seq}/${encodePath(path)}`} download={path.split('/').pop()}>
                {path}
              </a>
            ) : (
              path
            )}
            <small>{sha256 ? <code>sha256:{sha256}</code> : reason}</small>
            {late && <small>It had changed since the session parked.</small>}
          </dd>
        ))}
      </dl>
    </article>
  )
}
