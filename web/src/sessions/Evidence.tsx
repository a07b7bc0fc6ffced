import { useQuery } from '@tanstack/react-query'
import { Download, FileText } from 'lucide-react'
import { request, type Schemas } from '../api'
import { decodeText } from '../api/files'
import { Badge, Button, formatBytes, LinkButton, Loading } from '../ui'
import { Markdown } from '../ui/Markdown'
import styles from './Decision.module.css'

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

/** A file as it was frozen when the session parked, or why it was not. */
export function Evidence({ url, file: { path, sha256, reason, late } }: { url: string; file: Schemas['Evidence'] }) {
  const { data, error, refetch } = useQuery({
    queryKey: [url, sha256],
    gcTime: 0,
    staleTime: 'static',
    enabled: sha256 !== undefined,
    queryFn: () => preview(url),
  })
  const content = () => {
    if (!sha256) return <p className="muted">{reason}</p>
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
        {sha256 ? (
          <Badge title={`A copy that cannot change, with the SHA-256 ${sha256}`}>Frozen</Badge>
        ) : (
          <Badge tone="danger">No copy</Badge>
        )}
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
      {late && <p>It had changed between the question and this copy.</p>}
      {data?.cutOff && data.text !== undefined && <p>This is its first {formatBytes(previewBytes)}. Download it to read the rest.</p>}
    </figure>
  )
}
