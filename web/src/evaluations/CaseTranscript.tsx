import styles from './Evaluation.module.css'

/** A message of a failed case, or a call whose arguments are the text. */
export interface Line {
  role: string
  tool?: string
  text: string
}

const speakers: Partial<Record<string, string>> = { user: 'The case wrote', assistant: 'The agent said', tool: 'Result' }

export function CaseTranscript({ lines, open }: { lines?: Line[]; open?: boolean }) {
  if (!lines) return null
  return (
    <details className={styles.transcript} open={open}>
      <summary>What the agent said and called</summary>
      <dl>
        {lines.map(({ role, tool, text }, i) => (
          <div key={i}>
            <dt>{tool ? `The agent called ${tool}` : (speakers[role] ?? 'Note')}</dt>
            <dd>{text}</dd>
          </div>
        ))}
      </dl>
    </details>
  )
}
