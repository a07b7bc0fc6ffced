import styles from './Figures.module.css'

/** Large numbers, each under its name. */
export function Figures({ figures }: { figures: Record<string, string> }) {
  return (
    <dl className={styles.figures}>
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  )
}
