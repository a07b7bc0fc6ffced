import { useQuery } from '@tanstack/react-query'
import { Download, FileText } from 'lucide-react'
import { encodePath, request, type Schemas } from '../api'
import { Badge, Button, LinkButton, Loading } from '../ui'
import { Markdown } from '../ui/Markdown'
import styles from './Decision.module.css'

// An SVG can hold script, so it is shown as its text.
const picture = /\.(png|jpe?g|gif|webp)$/i

/** A file as it was frozen when the session parked, or why it was not. */
export function Evidence({ sessionUrl, seq, file }: { sessionUrl: string; seq: number; file: Schemas['Evidence'] }) {
  const { path, sha256, reason, late } = file
  const [url, previewUrl] = [`${sessionUrl}/evidence/${seq}/${encodePath(path)}`, `${sessionUrl}/previews/${seq}/${encodePath(path)}`]
  const { data, error, refetch } = useQuery({
    queryKey: [previewUrl, sha256],
    gcTime: 0,
    staleTime: 'static',
    enabled: sha256 !== undefined && !picture.test(path),
    queryFn: async () => (await (await request(previewUrl)).json()) as Schemas['EvidencePreview'],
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
    if (picture.test(path)) return <img src={url} alt={path} />
    if (!data) return <Loading />
    if (data.reason) return <p className="muted">{data.reason} Download it to open it.</p>
    return /\.md$/i.test(path) ? <Markdown>{data.text}</Markdown> : <pre>{data.text}</pre>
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
        {sha256 && (
          <LinkButton
            variant="ghost"
            size="small"
            icon={Download}
            aria-label={`Download ${path}`}
            to={url}
            reloadDocument
            download={path.split('/').pop()}
          />
        )}
      </figcaption>
      <div role="group" aria-label={path} tabIndex={0}>
        {content()}
      </div>
      {late && <p>The file changed after the question was asked, and before this copy was made.</p>}
      {data?.converted && <p>This is the text of the document. Download it to see the original.</p>}
      {data?.cutOff && <p>This is only its start. Download it to read the rest.</p>}
    </figure>
  )
}
