import { clsx } from 'clsx'
import type { ReactNode } from 'react'
import { Link } from 'react-router'
import type { List } from '../api/queries'
import { Button } from './Button'
import { Loaded } from './States'
import styles from './Table.module.css'
import { Time } from './Time'

export interface Column<T> {
  /** An empty one is the column of a row's actions. */
  header: string
  cell: (row: T) => ReactNode
  align?: 'end'
  /** It is as narrow as its content, on one line. */
  fit?: boolean
  /** It is left out at phone width. */
  minor?: boolean
}

interface Props<T> {
  label: string
  columns: (Column<T> | false)[]
  /** Plain rows, or what useList or useAll gives. */
  rows: T[] | List<T>
  rowKey: (row: T) => string
  /** Makes the first cell a link that covers the row. */
  rowHref?: (row: T) => string
  empty?: ReactNode
}

export function Table<T>({ label, columns, rows, rowKey, rowHref, empty }: Props<T>) {
  const list: List<T> = Array.isArray(rows) ? { data: rows, error: null, refetch: () => undefined } : rows
  const shown = columns.filter((column) => column !== false)
  const look = ({ header, align, fit, minor }: Column<T>) =>
    clsx((align ?? !header) && styles.end, (fit ?? !header) && styles.fit, minor && styles.minor)
  const table = (items: T[]) => (
    <div className={styles.frame}>
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map((column) => (
              <th key={column.header} scope="col" className={look(column)}>
                {column.header || <span className="visually-hidden">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((row) => (
            <tr key={rowKey(row)} className={rowHref && styles.linked}>
              {shown.map((column, i) => (
                <td key={column.header} className={look(column)}>
                  {rowHref && i === 0 ? (
                    <Link to={rowHref(row)} className={styles.cover}>
                      {column.cell(row)}
                    </Link>
                  ) : (
                    column.cell(row)
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {list.more && (
        <div className={styles.more}>
          <Button variant="ghost" busy={list.loadingMore} onClick={list.more}>
            Show more
          </Button>
        </div>
      )}
    </div>
  )
  return <Loaded query={list}>{(items) => (items.length === 0 && empty ? empty : table(items))}</Loaded>
}

/** A cell with a name, and a quieter line below it. */
export function Titled({ title, children }: { title: ReactNode; children?: ReactNode }) {
  return (
    <div className={styles.titled}>
      <div>{title}</div>
      {children && <div>{children}</div>}
    </div>
  )
}

export const startedColumn: Column<{ createdAt: string }> = {
  header: 'Started',
  fit: true,
  minor: true,
  cell: ({ createdAt }) => (
    <span className="muted">
      <Time at={createdAt} />
    </span>
  ),
}
