import { useQuery } from '@tanstack/react-query'
import { Download, FileText } from 'lucide-react'
import { encodePath, hasStatus, request, useEnvironment } from '../api'
import { decodeText } from '../api/files'
import { Button, formatBytes, LinkButton, Loading } from '../ui'
import { Markdown } from '../ui/Markdown'
import styles from './Decision.module.css'
import { sessionAt } from './fire'

const previewBytes = 128 << 10
// An SVG can hold script, so it is shown as its text.
const picture = /\.(png|jpe?g|gif|webp)$/i

async function preview(url: string) {
  const reader = (await request(url)).body?.getReader()
  const [pieces, state] = [[] as Uint8Array<ArrayBuffer>[], { size: 0 }]
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    pieces.push(piece.value)
    if ((state.size += piece.value.length) > previewBytes) await reader?.cancel()
  }
  const cutOff = state.size > previewBytes
  return { url, cutOff, text: decodeText(await new Blob(pieces).slice(0, previewBytes).arrayBuffer(), cutOff) }
}

/** A file as the agent names it: one of the session's own, or else one in Storage. */
export function Evidence({ session, path }: { session: string; path: string }) {
  const { url } = useEnvironment()
  const own = `${sessionAt(url, session)}/files/${encodePath(path)}`
  const { data, error, refetch } = useQuery({
    queryKey: [own, 'evidence'],
    gcTime: 0,
    queryFn: () =>
      preview(own).catch((error: unknown) => {
        if (!hasStatus(error, 404) || !path.includes('/')) throw error
        return preview(`${url}/storage/${encodePath(path)}`).catch(() => Promise.reject(error as Error))
      }),
  })
  const content = () => {
    if (hasStatus(error, 404)) return <p className="muted">Neither the session nor Storage has this file.</p>
    if (error) {
      return (
        <p role="alert">
          {error.message}{' '}
          <Button size="small" onClick={() => void refetch()}>
            Try again
          </Button>
        </p>
      )
    }
    if (!data) return <Loading />
    if (data.text !== undefined)
      return /\.md$/i.test(path) ? <Markdown>{data.text.replace(/^\uFEFF/, '')}</Markdown> : <pre>{data.text}</pre>
    return picture.test(path) ? <img src={data.url} alt={path} /> : <p className="muted">This file is not text. Download it to open it.</p>
  }
  return (
    <figure className={styles.evidence}>
      <figcaption>
        <FileText />
        <span className="truncate">{path}</span>
        {data && (
          <LinkButton
            variant="ghost"
            size="small"
            icon={Download}
            aria-label={`Download ${path}`}
            to={data.url}
            reloadDocument
            download={path.split('/').pop()}
          />
        )}
      </figcaption>
      <div role="group" aria-label={path} tabIndex={0}>
        {content()}
      </div>
      {data?.cutOff && data.text !== undefined && <p>This is its first {formatBytes(previewBytes)}. Download it to read the rest.</p>}
    </figure>
  )
}
